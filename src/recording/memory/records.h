/* Decodes a thread's entries into *records*: one for each fetch, load and store, with markers between them. Records go
 * to a *sink* in batches. memory_format.h explains entries, runs and steps. Most users want replay.h, which drives the
 * decoders of a whole recording.
 *
 * Untraced code logs nothing. The decoder reports a *gap* wherever a run cannot directly follow the one before it.
 *
 * An output and all its decoders are for one thread. */
#pragma once

#include "recording/memory/memory.h"
#include "recording/memory/run_cache.h"

/* The types of the records that are no steps. They continue enum step_type. */
enum marker_record {
    RECORD_GAP = ACCESS_TYPES, /* code ran that is not traced; `step` is 1 if that is since a region has ended */
    RECORD_SIGNAL,             /* a signal handler starts */
    RECORD_TIME,               /* `address` is nanoseconds since 1970, and `step` the CPU */
    RECORD_PAGE,               /* `address` is a virtual page, and the batch's physicals[step] its physical address */
    RECORD_DATA,               /* only for a sink that `wants_data`; see data_format.h */
    RECORD_TYPES,
};

/* One fetch, access or marker. A `rep` instruction is fetched once, and has the accesses of all its rounds. */
struct trace_record {
    uint64_t address; /* in the process */
    uint32_t step;    /* its number among the recording's steps, which identifies the instruction */
    uint16_t size;
    uint8_t type; /* enum step_type or enum marker_record */
    uint8_t flow; /* of a fetch: enum fetch_flow */
};

enum {
    BATCH_RECORDS = 1024
};

/* Consecutive records of one thread. */
struct trace_batch {
    const struct memory_thread *thread;
    size_t count;
    uint64_t merged_fetches;  /* fetches that were only counted; see `merged_line` */
    address_vector physicals; /* for the records of type RECORD_PAGE */
    struct trace_record records[BATCH_RECORDS];
};

/* A consumer of records. A batch is valid only during the call of `take`. */
struct trace_sink {
    void *context;
    bool (*take)(void *context, const struct trace_batch *batch); /* returns whether to go on */
    /* Zero, or the size of a cache line. A fetch that stays within the line of the fetch before it may then get no
     * record, and be counted in the batch's `merged_fetches`. That spares a simulator most fetches. */
    uint64_t merged_line;
    bool wants_data; /* whether to add the records that say which data lies where; no count of records includes them */
};

/* What the decoders of all threads share. To start, set `recording` and `sink` in a zeroed one. Counting records needs
 * no sink. */
struct record_output {
    struct memory_recording *recording;
    struct trace_sink sink;
    bool is_stopped; /* the sink wants no more */
    struct run_cache cache;
    struct trace_batch batch;
};

enum {
    MAX_OPEN_REPEATS = 8 /* `rep` instructions under way at once, as signal handlers interrupt them */
};

/* The state of decoding one thread. To start, set `output` and `thread` in a zeroed one. */
struct trace_decoder {
    struct record_output *output;
    const struct memory_thread *thread;
    uint64_t terms[TERM_PLACES];           /* what the current entry's steps add up; see enum term */
    size_t module_count;                   /* how many of the process's modules were loaded by now */
    const struct memory_module *module;    /* of the last run */
    uint32_t previous_number;              /* of the last run; zero if any run may follow without a gap */
    uint64_t time;                         /* of the last time marker, since the process's start */
    uint64_t kept_range[2];                /* the values of a MARKER_CUT_RUN for the next run; otherwise zeros */
    uint64_t repeats[MAX_OPEN_REPEATS][3]; /* a stack: rcx, rsi and rdi before each open `rep` instruction */
    uint32_t repeat_depth;

    uint64_t notes_read;            /* how many page notes have been read from the file */
    VECTOR(struct page_note) notes; /* those of the current buffer */
    size_t next_note;
    struct map noted_pages; /* the pages that have had a record; filled only for entries that have no notes */
};

/* Prepares a new decoder to start at this chunk, instead of at the thread's first. */
void trace_decoder_seek(struct trace_decoder *decoder, const struct chunk_header *chunk);
void trace_decoder_deinit(struct trace_decoder *decoder);

/* Decodes a buffer from `*offset` up to the next time marker or to its end, and leaves `*offset` there. Stopping at
 * time markers lets the caller interleave threads. `buffer` must be as a buffer_reader gives it. */
struct error *trace_decode(struct trace_decoder *decoder, struct span buffer, size_t *offset);

/* The fields of a record_counter that change at every entry. */
struct count_state {
    uint64_t records;
    uint32_t previous_number; /* of the last run, or NO_CACHED_RUN */
};

/* Counts the records that trace_decode would give for one whole buffer, without making them. A chunk's header stores
 * that count, so that readers can seek. The count is right only if all the buffer's pages have their notes. */
struct record_counter {
    struct trace_decoder *decoder;
    const struct cached_run *cache; /* the table of the output's run cache */
    struct count_state state;
    struct error *error; /* the first failure, which the user must take */
};

/* Starts to count the buffer with this number. */
struct record_counter record_counter_begin(struct trace_decoder *decoder, uint64_t buffer);

/* The part of record_counter_add for entries that are not in the run cache. */
struct count_state record_counter_add_slowly(struct record_counter *counter, struct count_state state, uint32_t word,
                                             const uint8_t *values);

/* Counts one entry. Call it for each entry in turn, and last for the zero word. The state is passed and returned by
 * value so that it can stay in registers; start from `counter->state`, and store the last result there. */
static inline struct count_state record_counter_add(struct record_counter *counter, struct count_state state,
                                                    uint32_t word, const uint8_t *values)
{
    const struct cached_run *cached = run_cache_find(counter->cache, state.previous_number, word >> ENTRY_COUNT_BITS);
    return cached ? (struct count_state){state.records + cached->step_count, word >> ENTRY_COUNT_BITS}
                  : record_counter_add_slowly(counter, state, word, values);
}

/* The time of the time marker at `offset`, in nanoseconds since the process's start; `fallback` if none is there. */
uint64_t time_at(struct span buffer, size_t offset, uint64_t fallback);

void record_output_deinit(struct record_output *output);
