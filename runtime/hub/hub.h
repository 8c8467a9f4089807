/* The hub is the memory that all traced modules of a process share, for calls and for memory. It holds the table of
 * threads, so each thread has one stream of records, whichever module it runs in. The first module to start maps it,
 * and it lasts as long as the process, or until Graft detaches.
 *
 * With no TLS to use, a probe knows its thread by the FS base. A new thread may get a dead one's base, so the word
 * in which the kernel keeps the thread's ID is checked too. Whatever shares another thread's base, as after vfork or
 * a raw clone, takes the slow path and is known there by its ID. */
#pragma once

#include "recording/calls/calls_format.h"
#include "runtime/abi/config.h"

/* Offsets in struct thread, for the assembler. */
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

/* The hub ends with the notes that tail calls leave; see calls/tail_calls.S. */
#define TAIL_NOTE_BITS 15
#define HUB_TAIL_NOTES (CALLS_HUB_SIZE - (8 << TAIL_NOTE_BITS))

#ifndef __ASSEMBLER__
#include "../runtime.h"
#include "runtime/abi/prototypes.h"

/* Where one thread's records go. A thread keeps its stream when its FS base changes. */
struct stream {
    uint64_t *cursor;          /* where the next record goes */
    uint64_t *limit;           /* calls: the end of the buffer's usable part */
    uint64_t ticks;            /* calls: the time-stamp counter from which events' times count */
    uint64_t frame_base;       /* calls: the stack address, in words, from which events' stack frames count */
    void *buffer;              /* calls: the mapped struct calls_header; memory: the struct tracer; NULL at first */
    uint64_t *dropped;         /* NULL unless the stream has failed; then, where lost records are counted */
    uint32_t number;           /* in the names of the stream's files */
    uint32_t modules;          /* memory: how many of the process's modules the stream has announced */
    const int32_t *errno_word; /* calls: the thread's errno, once values have needed it */
    struct drain *drain;       /* calls: the memory for flushing; NULL at first */
    uint32_t settled;          /* calls: no base changes from this word of the buffer on */
    uint64_t waits_since;      /* calls: the time-stamp counter when this slow path began to make room; or zero */
};

/* An entry of the table of threads. Helpers read it with no lock. */
struct thread {
    _Alignas(128) uint64_t base; /* the FS base that probes match; NO_BASE while they may not use the entry */
    const uint32_t *id_word;     /* holds `expected_id` for as long as the thread lives */
    uint64_t expected_id;
    struct thread *next; /* in the same bucket */
    struct stream stream;
    uint64_t real_base; /* the FS base, even while `base` is NO_BASE */
    uint32_t id;        /* zero if the entry is free */
    uint8_t lock;       /* held by a slow path that uses the stream */
};

#define NO_BASE UINT64_MAX

_Static_assert(offsetof(struct thread, stream.modules) == THREAD_MODULES &&
                   offsetof(struct gate_page, threads) == GATE_THREADS &&
                   offsetof(struct gate_page, first_function) == GATE_FIRST_FUNCTION,
               "the assembler knows these");

enum {
    HUB_WORKSPACE_SIZE = 2 << 20,
    REMEMBERED_MODULES = 251,
    SPARE_STREAMS = 512,
};

/* The function numbers that a module was given, so that it gets the same ones if it is loaded again. */
struct remembered_module {
    uint64_t tag; /* identifies the module and the process */
    uint32_t first_function;
};

/* A forked child inherits only the hub's first pages. The rest is wiped, so the child starts files of its own.
 *
 * Locks are taken in this order: a thread's, `workspace_lock`, a module's, `lock`. */
struct hub {
    /* What a forked child inherits. */
    bool is_private;         /* some module's file is not readable by all, so the threads' files are not either */
    bool has_yielded_gs;     /* memory: the program has claimed GS, which ended the trace */
    uint64_t *mapped_losses; /* a counter in a file that stays mapped, for a thread or child that can create none */
    struct remembered_module remembered[REMEMBERED_MODULES];
    void *inherited;                      /* memory: the struct module_list */
    struct errno_function errno_function; /* calls: where values learn of errno; `lock` protects it */
    int32_t no_errno;                     /* stays zero, for threads whose errno cannot be found */
    struct call_options options;          /* calls: for new streams; each option is the first module's that has it */
    const struct pause_log *pauses;       /* calls: mapped from Graft's file; or NULL */
    struct filters filters;

    /* What a fork wipes. */
    _Alignas(4096) uint8_t lock; /* protects the table of threads, the counts below and `filters` */
    uint8_t workspace_lock;
    bool has_warned;            /* of a failed stream */
    bool has_rdtscp;            /* some virtual processors lack it */
    uint32_t open_streams;      /* descriptors that borrow_descriptor has out */
    uint64_t key;               /* names the process's files; zero until they are there */
    uint64_t start_ticks;       /* the time-stamp counter when the process began to record */
    uint64_t start_nanoseconds; /* the monotonic clock at the same moment */
    uint64_t last_time;         /* the last reading of the clock, since the start; used if a sandbox forbids another */
    uint64_t last_watch;        /* when an attached Graft was last seen alive */
    uint64_t dropped;           /* counts lost records where no file can */
    uint32_t function_count;
    uint32_t stream_count;
    uint32_t thread_count;
    uint32_t module_count;
    uint64_t *identities; /* calls: of the functions, by their numbers; NULL without --imports */
    uint32_t spare_stream_count;
    struct stream spare_streams[SPARE_STREAMS];        /* calls: summaries of ended threads, for new ones to add to */
    struct thread *buckets[1 << THREAD_BUCKET_BITS];   /* chains of threads, by a hash of the FS base */
    _Alignas(8) uint8_t workspace[HUB_WORKSPACE_SIZE]; /* calls: the unwinder's state; memory: struct shared */
    struct thread threads[];
};

static inline struct hub *process_hub(void)
{
    return (struct hub *)module_state()->control.hub;
}

/* Finds the hub that another module has made, or makes it. Returns its address, or minus an errno. */
int64_t find_hub(struct runtime_state *state);

/* Maps zeroed memory. Returns NULL if there is none, or so little address space that the program should have it. */
void *map_memory(uint64_t size);

/* Lends `size` bytes, which are zeros behind the struct hub_mapping. Returns NULL as map_memory does. */
struct hub_mapping *claim_hub_mapping(uint64_t size);
void release_hub_mapping(struct hub_mapping *mapping);

/* Reads a clock by a system call. Returns zero if a sandbox forbids that. */
uint64_t clock_nanoseconds(int32_t clock);

/* Returns the monotonic clock, and gives the time-stamp counter at the same moment. */
uint64_t read_clocks(uint64_t *ticks);

/* Appends a note to the process's .process file. The caller holds the module's lock. `path` may be NULL. */
int64_t add_process_note(struct runtime_state *state, struct process_note note, const char *path);

/* Finds or makes the calling thread's entry, and locks it. Returns NULL if it can have none. Only for slow paths. */
struct thread *lock_own_thread(void);

/* The entry that a probe would use, or NULL. It takes no lock, and needs little stack. */
struct thread *thread_by_base(void);

/* Opens or creates the stream's file that has this suffix. Returns the descriptor, or minus an errno. If the process
 * has no free descriptor, it waits for those that other streams have borrowed. It takes the module's lock. */
int64_t borrow_descriptor(const struct stream *stream, const char *suffix);
/* Closes what borrow_descriptor has returned. A failure is ignored. */
void return_descriptor(int64_t descriptor);

/* Removes the stream's file that has this suffix. It takes no lock. */
void remove_stream_file(const struct stream *stream, const char *suffix);

/* Takes the right to read the process's files from all but their owner. The caller holds the hub's lock. */
void make_files_private(struct runtime_state *state, struct hub *hub);

/* Marks the stream as failed, and warns once for the process. From now on its records are only counted, in
 * `dropped`; if that is NULL, the whole stream counts as one loss. It takes the module's lock. */
void give_up_stream(struct stream *stream, uint64_t *dropped, int64_t failure);

/* Each kind defines this. It frees the buffers of a thread that has ended. */
void close_stream(struct stream *stream);
/* Each kind defines this. It runs under the hub's lock when this module joins the hub. */
void note_module(struct hub *hub);
#endif
