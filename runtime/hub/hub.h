/* All traced modules of a process share one hub, and so each thread has one stream.
 *
 * A probe finds its thread by the FS base. A new thread may get a dead one's, so the word in which the kernel keeps
 * the thread's ID is checked too. Whatever shares another's base, as after vfork or a raw clone, takes the slow path
 * and is known by its ID. */
#pragma once

#include "recording/calls/calls_format.h"
#include "runtime/abi/config.h"

#define THREAD_BASE 0
#define THREAD_ID_WORD 8
#define THREAD_EXPECTED_ID 16
#define THREAD_NEXT 24
#define THREAD_CURSOR 32
#define THREAD_LIMIT 40
#define THREAD_TICKS 48
#define THREAD_FRAME_BASE 56
#define THREAD_MODULES 84

#define THREAD_BUCKET_BITS 12
#define THREAD_HASH_FACTOR 0x61c88647

#ifndef __ASSEMBLER__
#include "../runtime.h"

/* What a thread keeps when its base changes. */
struct stream {
    uint64_t *cursor;
    uint64_t *limit;
    uint64_t ticks; /* the bases of a stream of calls */
    uint64_t frame_base;
    void *buffer;      /* the start of the file */
    uint64_t *dropped; /* set once the stream has failed */
    uint32_t number;
    uint32_t modules; /* how many of the process's the stream has named */
};

struct thread {
    _Alignas(128) uint64_t base; /* NO_BASE while probes may not use it */
    const uint32_t *id_word;
    uint64_t expected_id;
    struct thread *next;
    struct stream stream;
    uint64_t real_base;
    uint32_t id; /* zero if the entry is free */
    uint8_t lock;
};

#define NO_BASE UINT64_MAX

_Static_assert(offsetof(struct thread, stream.modules) == THREAD_MODULES &&
                   offsetof(struct gate, threads) == GATE_THREADS &&
                   offsetof(struct gate, first_function) == GATE_FIRST_FUNCTION,
               "the assembler knows these");

enum {
    HUB_WORKSPACE_SIZE = 2 << 20,
    REMEMBERED_MODULES = 251,
};

struct remembered_module {
    uint64_t tag; /* of the module and the process */
    uint32_t first_function;
};

/* A fork wipes all from `lock` on. */
struct hub {
    bool is_private; /* some module is, so the files of threads are too */
    bool has_yielded_gs;
    uint64_t *mapped_losses; /* in a file that stays mapped, for a thread or forked child that can create none */
    struct remembered_module remembered[REMEMBERED_MODULES];
    void *inherited; /* for the kind's own use */
    struct filters filters;
    _Alignas(4096) uint8_t lock; /* the order of locks: a thread's, the workspace's, a gate's, this one */
    uint8_t workspace_lock;
    bool has_warned;
    bool has_rdtscp; /* some virtual processors lack it */
    uint32_t open_streams;
    uint64_t key; /* names the process's files; zero until they are there */
    uint64_t start_ticks;
    uint64_t start_nanoseconds;
    uint64_t last_time;  /* that the clock gave, since the start */
    uint64_t last_watch; /* when the watcher was last seen alive */
    uint64_t dropped;    /* takes the count where no file can */
    uint32_t function_count;
    uint32_t stream_count;
    uint32_t thread_count;
    uint32_t module_count;
    struct thread *buckets[1 << THREAD_BUCKET_BITS];
    _Alignas(8) uint8_t workspace[HUB_WORKSPACE_SIZE]; /* for the kind's own use */
    struct thread threads[];
};

static inline struct hub *process_hub(void)
{
    return (struct hub *)module_state()->control.hub;
}

/* Returns the hub's address, or minus an errno. */
int64_t find_hub(struct runtime_state *state);

/* Returns NULL if there is no memory, or so little that the program should have it. */
void *map_memory(uint64_t size);

/* Returns zero if a sandbox forbids the system call. */
uint64_t clock_nanoseconds(int32_t clock);

/* The monotonic clock, and the time-stamp counter at the same moment. */
uint64_t read_clocks(uint64_t *ticks);

/* Appends to the process's file. The caller holds the gate's lock. `path` may be NULL. */
int64_t add_process_note(struct runtime_state *state, struct process_note note, const char *path);

/* The calling thread's entry, locked; NULL if it can have none. Only for slow paths. */
struct thread *lock_own_thread(void);

/* The entry that a probe would use, or NULL. It needs little stack. */
struct thread *thread_by_base(void);

/* Opens the thread's file, which has this suffix, and closes it. The first returns the descriptor, or minus an errno.
 * A thread that finds no free descriptor waits for those of other streams. */
int64_t borrow_descriptor(const struct stream *stream, const char *suffix);
void return_descriptor(int64_t descriptor);

/* Takes the right to read the process's files from all but their owner. The caller holds the hub's lock. */
void make_files_private(struct runtime_state *state, struct hub *hub);

/* From here on the thread's records are only counted, in `dropped` or else as one loss. */
void give_up_stream(struct stream *stream, uint64_t *dropped, int64_t failure);

/* Each kind defines these. The second runs under the hub's lock. */
void close_stream(struct stream *stream);
void note_module(struct hub *hub);
#endif
