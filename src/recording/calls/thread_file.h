/* Finds the parts of a thread's file, ID-N.calls, in either of its versions. */
#pragma once

#include "recording/calls/calls.h"

/* The spans point into the file's bytes. */
struct thread_file {
    struct calls_header header; /* what version 1 lacks is filled in */
    struct span flushed;        /* the words behind the buffer, or a summary's table */
    struct span buffer;         /* the words that have not been flushed */
};

/* `bytes` must be aligned as words are. */
struct error *thread_file_parse(struct span bytes, struct thread_file *file);

/* Whether a header's options and sizes are such as the runtime writes. */
bool calls_header_is_valid(const struct calls_header *header);

/* Passes the buffer through the sieve, as a flush would have, and appends what is kept. Returns the calls that were
 * left out of the whole stream. */
struct sifted_counts thread_file_sift(const struct thread_file *file, const struct traced_process *process,
                                      address_vector *words);

/* A nesting for following the last buffer of one of the process's threads. */
struct nesting *nesting_create(const struct traced_process *process);
void nesting_destroy(struct nesting *nesting);

static inline const uint64_t *words_of(struct span span)
{
    return (const uint64_t *)(const void *)span.bytes;
}

static inline size_t word_count_of(struct span span)
{
    return span.size / sizeof(uint64_t);
}
