/* Adds a buffer's calls to the table of --summary (summary_format.h). Freestanding.
 *
 * The table is bounded in three steps. A chain has at most SUMMARY_MAX_DEPTH functions, and deeper calls are folded
 * below its end. Once the table has SUMMARY_CHAIN_LIMIT rows, calls through new chains are folded at the top level.
 * From SUMMARY_CELL_LIMIT on, so are the durations that would need a new cell. The remaining rows serve those folded
 * chains, of which there is one for each function. */
#pragma once

#include "recording/calls/nesting.h"
#include "recording/calls/summary_format.h"

enum {
    SUMMARY_MAX_DEPTH = 256,
    SUMMARY_CHAIN_LIMIT = (4 << 20) / sizeof(struct summary_row),
    SUMMARY_CELL_LIMIT = (6 << 20) / sizeof(struct summary_row),
    SUMMARY_FOLDED_CELL_LIMIT = (8 << 20) / sizeof(struct summary_row),
    SUMMARY_MAX_ROWS = (12 << 20) / sizeof(struct summary_row),
    SUMMARY_BUCKET_BITS = 16,
};

/* What is needed to add to a table, beside the table. A zeroed index is that of an empty table. */
struct summary_index {
    uint64_t last_time;                            /* the thread's own time at the last step */
    uint32_t buckets[1 << SUMMARY_BUCKET_BITS];    /* a hash table of the entries, by owner and key */
    uint32_t next[SUMMARY_MAX_ROWS + 1];           /* for each entry, the next one in its bucket */
    uint32_t open_calls[1 << EVENT_FUNCTION_BITS]; /* for each function, how many of its frames are open */
};

struct summary {
    struct summary_index *index;
    struct summary_row *rows;    /* room for SUMMARY_MAX_ROWS */
    struct calls_header *header; /* its `flushed`, `summed` and `dropped` are kept up to date, in case of a kill */
    /* Makes sure that the table may have `size` bytes, and returns whether it may. NULL if it always may. */
    bool (*reserve)(void *context, uint64_t size);
    void *context;
};

/* Indexes the rows that the table has. Returns false if they are damaged. */
bool summary_adopt(const struct summary *summary);

/* Adds the buffer's events, but for the first `header->summed`, which the table has already. */
void summary_take(const struct summary *summary, struct nesting *nesting, const uint64_t *words, size_t count);

/* Gives the innermost call the time from the last event until `own_time`, in which a sieve has left all events out. */
void summary_advance(const struct summary *summary, struct nesting *nesting, uint64_t own_time);

/* Adds the calls that are still open, as if they ended with the thread's last event. */
void summary_finish(const struct summary *summary, struct nesting *nesting);

static inline uint32_t summary_row_count(const struct summary *summary)
{
    return (uint32_t)(summary->header->flushed / sizeof(struct summary_row));
}

static inline struct summary_chain *summary_chain_at(const struct summary *summary, uint32_t number)
{
    return (struct summary_chain *)&summary->rows[number - 1];
}
