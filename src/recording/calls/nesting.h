/* Follows a thread's open stack frames through the words of its buffers. With checkpoint.h, sieve.h and
 * summary_table.h, this *drains* a buffer. The runtime uses them at each flush, and Graft for the last buffer, which
 * was never flushed. So they are freestanding, allocate nothing, and trust no word.
 *
 * The rules by which an event opens and closes stack frames are those of report/timeline.h, but in bounded memory.
 * Stack frames beyond NESTING_MAX_DEPTH are *hidden*, which means only counted; and of the frames that were left, only
 * one is remembered for each hash of a place. */
#pragma once

#include "recording/calls/bases.h"

#include <stddef.h>

enum {
    NESTING_MAX_DEPTH = 1 << 16,
    NESTING_LEFT_BITS = 14,
};

/* A function's *identity* is a word that tells what the rules for imports ask about it. From the top, it has a bit that
 * marks an import, and hashes of its module, of its name, and of the file and address of its code. */
#define IDENTITY_IMPORT (UINT64_C(1) << 63)
#define IDENTITY_HASH_BITS 24

struct nested_frame {
    uint64_t place;
    uint64_t start;  /* in nanoseconds since the process's start */
    uint64_t paused; /* the thread's pauses until then */
    uint32_t function;
    uint32_t flags; /* of enum frame_flag */
    uint32_t note;  /* the observer's */
};

struct left_frame {
    uint64_t place; /* zero in an unused entry */
    uint32_t function;
    uint32_t flags;
    uint32_t distance; /* to its caller's place; zero if that was not left with it, or lies far away */
};

/* To start, set `bases.start_ticks` in a zeroed nesting. It is large, but little of it is ever touched. */
struct nesting {
    struct stream_bases bases;
    const uint64_t *identities; /* by the process's numbers; none are needed without imports */
    size_t identity_count;
    uint64_t time;     /* of the last event */
    uint64_t own_time; /* the same, without the thread's pauses */
    uint32_t depth;
    uint32_t hidden;
    uint32_t position;     /* of the word that is being taken, in its buffer */
    uint32_t events;       /* how many events of this buffer have been taken, that one included */
    bool takes_checkpoint; /* the next checkpoint tells what is open, since what came before it has not been seen */
    struct nested_frame frames[NESTING_MAX_DEPTH]; /* the outermost first */
    struct left_frame left[1 << NESTING_LEFT_BITS];
    uint16_t survivors[CALLS_BUFFER_SIZE / sizeof(uint64_t)]; /* scratch space for nesting_skim */
};

/* Unless a comment says otherwise, a step is about the innermost frame. */
enum nesting_step {
    NESTING_CALL,
    NESTING_REOPEN,
    NESTING_SEED,   /* a checkpoint lists it as open */
    NESTING_RETURN, /* it is about to close; it has FRAME_UNWATCHED if no probe saw it return */
    NESTING_LEAVE,  /* the same, without having returned */
    NESTING_WITHIN, /* it has had an EVENT_WITHIN */
    NESTING_HIDDEN, /* the event is one of a hidden frame */
};

/* Each module has its own copy of the runtime, and may be unloaded. So an observer is never stored in a nesting. */
struct nesting_observer {
    void (*take)(void *context, struct nesting *nesting, enum nesting_step step); /* may be NULL */
    void *context;
};

/* Takes the first `count` words of a buffer. */
void nesting_follow(struct nesting *nesting, const uint64_t *words, size_t count, struct nesting_observer observer);

/* As nesting_follow with no observer, but many times faster. It takes all events between two changes of a base to be
 * on one stack, and does not remember which frames were left. No base may change from word `settled` on. */
void nesting_skim(struct nesting *nesting, const uint64_t *words, size_t count, size_t settled);

/* Closes all frames, at the time of the last event. */
void nesting_close_all(struct nesting *nesting, struct nesting_observer observer);

static inline struct nested_frame *innermost_frame(struct nesting *nesting)
{
    return &nesting->frames[nesting->depth - 1];
}

/* For how much of the thread's own time the frame has been open. */
static inline uint64_t age_of_frame(const struct nesting *nesting, const struct nested_frame *frame)
{
    int64_t age = (int64_t)(nesting->own_time - (frame->start - frame->paused));
    return age > 0 ? (uint64_t)age : 0;
}
