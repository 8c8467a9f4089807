/* The code that Graft places in an instrumented file. It is a guest: it uses no libc, vector register, TLS or
 * signal, keeps no descriptor open, and has no relocations, so it can run before the loader is done. It may be on
 * a small stack, so its buffers lie in its own memory. */
#pragma once

#include "recording/format.h"
#include "recording/runtime_config.h"
#include "system.h"

#pragma GCC visibility push(hidden)

extern const struct runtime_config graft_config;

enum runtime_stage {
    STAGE_NEW,
    STAGE_RECORDING,
    STAGE_OFF,
};

/* A forked child inherits this. Only the thread that holds the start lock touches it. */
struct runtime_state {
    enum runtime_stage stage;
    uint64_t host; /* tells apart the machines, boots and containers that share a folder */
    struct text folder;
    struct text path;
    struct text other_path;
    char buffer[2048];
};

_Static_assert(sizeof(struct runtime_state) <= RUNTIME_SLOT_OFFSET - RUNTIME_PRIVATE_OFFSET, "the state must fit");

/* The configuration gives places outside itself, so this must not look like pointer arithmetic to the compiler. */
static inline void *config_place(int64_t distance)
{
    char *place = (char *)&graft_config;
    __asm__("" : "+r"(place));
    return place + distance;
}

static inline struct slot_header *current_slot(void)
{
    return config_place(graft_config.memory + RUNTIME_SLOT_OFFSET);
}

/* Called from helpers.S. */
void start_recording(void);
void add_target(uint64_t key);

/* Whether the process has more privilege than whoever started it. */
bool is_secure_process(struct runtime_state *state);

/* Those that return a number give zero, or minus an errno. */
int64_t find_folder(struct runtime_state *state);
int64_t prepare_folder(struct runtime_state *state);
int64_t claim_slot(struct runtime_state *state);

/* The process's ID and start time, as in a slot's owner; zero if it is gone. Process zero is this one. */
uint64_t process_identity(struct runtime_state *state, uint64_t pid);
uint64_t host_identity(struct runtime_state *state);

#pragma GCC visibility pop
