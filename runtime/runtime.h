/* The code that Graft places in an instrumented file. It is a guest: it uses no libc, vector register, TLS or
 * signal, keeps no descriptor open, and has no relocations, so it can run before the loader is done. It may be on
 * a small stack, so its buffers lie in its own memory. */
#pragma once

#include "recording/format.h"
#include "recording/runtime_config.h"
#include "system.h"

#pragma GCC visibility push(hidden)

extern const struct runtime_config graft_config;

/* The page that a fork wipes. */
struct gate {
    uint8_t is_open;
    uint8_t lock;
    uint32_t first_function; /* these two serve calls */
    struct thread **threads;
    uint32_t module_count; /* of the process, up to this one */
};

/* A forked child inherits this. Only the thread that holds the gate's lock changes it. */
struct runtime_state {
    struct runtime_control control;
    uint64_t host; /* tells apart the machines, boots and containers that share a folder */
    void *sink;    /* takes a memory trace that cannot be recorded */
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

static inline struct gate *module_gate(void)
{
    return config_place(graft_config.memory);
}

static inline struct runtime_state *module_state(void)
{
    return config_place(graft_config.memory + RUNTIME_PRIVATE_OFFSET);
}

/* Signals must be held back, since a handler would wait for its own thread. */
static inline void take_lock(uint8_t *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        SYSTEM_CALL(__NR_sched_yield);
}

static inline void release_lock(uint8_t *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}

/* Each kind's runtime defines these. The second runs in each process, once the folder is ready. */
extern const enum recording_kind runtime_kind;
int64_t begin_process(struct runtime_state *state, bool is_forked);

/* Opens the gate. */
void start_recording(void);

/* To standard error, raising no signal. */
void warn(const struct text *message);

/* Warns, and leaves a note of the loss in the folder. */
void report_loss(struct runtime_state *state, int64_t failure);

/* Whether the process has more privilege than whoever started it. */
bool is_secure_process(struct runtime_state *state);

/* Zero if there is none. */
uint64_t auxiliary_value(struct runtime_state *state, uint64_t type);

/* Those that return a number give zero, or minus an errno. */
int64_t find_folder(struct runtime_state *state);
int64_t prepare_folder(struct runtime_state *state);
int64_t read_variable(struct runtime_state *state, const char *prefix, struct text *value);

/* Creates the file at state->path, whole or not at all. */
int64_t publish(struct runtime_state *state, const void *bytes, uint64_t size);
int64_t write_all(int64_t descriptor, const void *bytes, uint64_t size);

/* Space is reserved before it is mapped, since a store into a hole on a full disk would raise SIGBUS. */
int64_t reserve_space(int64_t descriptor, uint64_t offset, uint64_t size);

/* Sets state->path to the folder's file that is named after `key`, so far. */
void start_path(struct runtime_state *state, uint64_t key);

void fill_file_header(struct file_header *header, const char *magic, uint32_t header_size);
/* Going past the limit would raise SIGXFSZ. */
bool is_within_size_limit(uint64_t size);

bool path_exists(const char *path);
uint64_t hash_bytes(uint64_t hash, const void *bytes, int64_t size);
uint64_t parse_decimal(const char *digits);

/* The process's ID and start time, as in a slot's owner; zero if it is gone. Process zero is this one. */
uint64_t process_identity(struct runtime_state *state, uint64_t pid);
uint64_t host_identity(struct runtime_state *state);

#pragma GCC visibility pop
