/* The *flight file*, ID.flight, which makes --max-size a flight recorder. Freestanding.
 *
 * All threads and processes of one user flush their buffers into this one file, so it holds the newest events of them
 * all. Behind its header lies a ring of bytes, in which a *position* counts on for ever, and stands for the byte at
 * position % capacity. Each flush adds a *record*: words of the thread's stream, which open with a checkpoint, and
 * then a flight_record. So a reader walks back from `end`. A writer holds an flock on the file. */
#pragma once

#include "recording/calls/calls_format.h"

enum {
    FLIGHT_MIN_SIZE = 32 << 10 /* of --max-size */
};

struct flight_header {
    struct file_header file;
    uint64_t capacity; /* of the ring */
    uint64_t end;      /* the position behind the newest record */
    uint64_t reached;  /* a write may have got this far, so bytes more than `capacity` before it are gone */
    uint64_t calls;    /* in all records that were ever added */
    uint64_t spare;    /* how many more bytes of --max-size the threads' buffers may grow by */
};

struct flight_record {
    struct calls_header thread; /* as it was before the flush, so `flushed` numbers the thread's records */
    uint64_t process; /* the ID and the N in the name of the thread's file, which is gone once the thread is */
    uint64_t stream;
    uint64_t calls; /* the entries among the words */
    uint64_t size;  /* of the words, in bytes */
};

/* How many calls begin in these words. */
static inline uint64_t count_entries(const uint64_t *words, uint64_t count)
{
    uint64_t entries = 0;
    for (uint64_t i = 0; i < count; i++)
        entries += event_kind_of(words[i]) == EVENT_ENTER;
    return entries;
}
