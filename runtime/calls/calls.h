/* All traced modules of a process share one hub, and so each thread has one stream.
 *
 * A probe finds its thread by the FS base. A new thread may get a dead one's, so the word in which the kernel keeps
 * the thread's ID is checked too. Whatever shares another's base, as after vfork or a raw clone, takes the slow path
 * and is known by its ID. An event is committed by one compare-and-swap of its own word from zero, so a signal handler
 * that comes between merely makes the probe try again. */
#pragma once

#include "recording/calls_format.h"
#include "recording/runtime_config.h"

#define THREAD_BASE 0
#define THREAD_ID_WORD 8
#define THREAD_EXPECTED_ID 16
#define THREAD_CURSOR 24
#define THREAD_LIMIT 32
#define THREAD_TICKS 40
#define THREAD_FRAME_BASE 48
#define THREAD_NEXT 56

#define THREAD_BUCKET_BITS 12
#define THREAD_HASH_FACTOR 0x61c88647

#ifndef __ASSEMBLER__
#include "../runtime.h"

struct thread {
    _Alignas(128) uint64_t base; /* NO_BASE while probes may not use it */
    const uint32_t *id_word;
    uint64_t expected_id;
    uint64_t *cursor; /* a hint: no word before it is free */
    uint64_t *limit;
    uint64_t ticks; /* the bases of the stream */
    uint64_t frame_base;
    struct thread *next;

    uint64_t real_base;
    struct calls_header *buffer; /* the start of the file */
    uint64_t *dropped;           /* set once the stream has failed */
    uint32_t id;                 /* zero if the entry is free */
    uint32_t number;
    uint8_t lock;
};

#define NO_BASE UINT64_MAX

_Static_assert(offsetof(struct thread, next) == THREAD_NEXT && offsetof(struct gate, threads) == GATE_THREADS &&
                   offsetof(struct gate, first_function) == GATE_FIRST_FUNCTION,
               "the assembler knows these");

enum {
    HUB_STACKS_SIZE = 2 << 20,
    MAX_STACK_FRAMES = 1024,
};

/* A fork wipes all but the first page. */
struct hub {
    uint64_t signature;
    _Alignas(4096) uint8_t lock; /* the order of locks: a thread's, the stacks', a gate's, this one */
    uint8_t stacks_lock;
    bool has_warned;
    uint64_t key; /* names the process's files; zero until they are there */
    uint64_t start_ticks;
    uint64_t start_nanoseconds;
    uint64_t last_watch; /* when the watcher was last seen alive */
    uint64_t dropped;    /* takes the count where no file can */
    uint32_t function_count;
    uint32_t stream_count;
    uint32_t thread_count;
    struct thread *buckets[1 << THREAD_BUCKET_BITS];
    _Alignas(8) uint8_t stacks[HUB_STACKS_SIZE];
    struct thread threads[];
};

static inline struct hub *process_hub(void)
{
    return (struct hub *)module_state()->control.hub;
}

uint64_t clock_nanoseconds(int32_t clock);

/* Appends to the process's file. The caller holds the gate's lock. `path` may be NULL. */
int64_t add_process_note(struct runtime_state *state, struct process_note note, const char *path);

/* The calling thread's entry, locked; NULL if there is no room for one. Signals must be held back. */
struct thread *lock_own_thread(void);

/* The entry that a probe would use, or NULL. */
struct thread *thread_by_base(void);

void close_stream(struct thread *thread);
bool append_word(struct thread *thread, uint64_t word);

/* `saved` has rbx, rbp and r12 to r15 as they are at the entry whose return address lies at `frame`. */
void append_stack(struct thread *thread, const uint64_t *frame, const uint64_t *saved);

/* Called from helpers.S. */
void note_event(uint64_t probe, const uint64_t *frame_and_saved);
#endif
