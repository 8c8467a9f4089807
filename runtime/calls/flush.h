/* What becomes of a full buffer. streams.c decides when to flush; flush.c drains the buffer as the options say, and
 * flight.c writes the flight file. All of this is only for slow paths. */
#pragma once

#include "calls.h"

#include "recording/calls/sieve.h"
#include "recording/calls/summary_table.h"

#pragma GCC visibility push(hidden)

enum {
    BUFFER_START_WORDS = 4096
};

/* A thread's memory for draining. It is mapped at the first flush, and only as far as the options need it. */
struct drain {
    struct hub_mapping mapping;
    bool is_drained;           /* the buffer has been drained, but the result could not be written yet */
    uint64_t since_checkpoint; /* bytes that the sieve has passed on behind the last checkpoint in the file */
    struct summary_row *table; /* mapped from the file */
    uint64_t reserved;         /* bytes of it that have disk space */
    struct word_list start;    /* what the buffer is to open with after the flush */
    uint64_t start_words[BUFFER_START_WORDS];
    struct nesting nesting;
    struct sieve sieve;
    struct nesting sifted; /* follows the sieve's output, for a summary */
    struct summary_index index;
};

/* The size to which a buffer may grow under these options. */
uint32_t buffer_size_for(const struct call_options *options);

/* Empties the buffer. `descriptor` is open on the stream's file. With `is_last`, the thread has ended, and so have its
 * open calls. After a failure, the buffer is as it was, and this may be tried again. */
int64_t flush_buffer(struct stream *stream, int64_t descriptor, bool is_last);

/* Gives the stream's memory for draining to whichever thread needs some next. */
void release_drain(struct stream *stream);

/* Under --summary, lets a new thread go on with the stream of one that has ended, if there is such a stream. */
void take_over_spare_stream(struct stream *stream);

/* Adds a record of the stream's words to the flight file. These two take none of the runtime's locks. */
int64_t flight_add(const struct stream *stream, const uint64_t *words, size_t count);

/* Takes bytes for a buffer from the share of --max-size that is set aside for those, or with a negative `size` gives
 * them back. Returns whether there were that many. */
bool flight_take_room(const struct call_options *options, int64_t size);

/* Maps Graft's log of pauses, if there is one and the hub lacks it. */
void map_pauses(struct hub *hub);

/* For how long, between these two readings of the monotonic clock, the thread has waited for Graft. */
uint64_t paused_between(uint32_t thread, uint64_t start, uint64_t end);

#pragma GCC visibility pop
