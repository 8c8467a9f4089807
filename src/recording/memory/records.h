/* Turns a thread's entries into records: one for each fetch, load and store, with markers between. */
#pragma once

#include "recording/memory/memory.h"
#include "recording/memory/run_cache.h"

/* These continue enum step_type. */
enum marker_record {
    RECORD_GAP = ACCESS_TYPES, /* code ran that is not traced */
    RECORD_SIGNAL,
    RECORD_TIME, /* `address` is nanoseconds since 1970, and `step` the CPU */
    RECORD_PAGE, /* `step` is the place of its physical address in the batch */
    RECORD_TYPES,
};

/* A `rep` instruction is fetched once, and has the accesses of all its rounds. */
struct trace_record {
    uint64_t address;
    uint32_t step; /* among the recording's */
    uint16_t size;
    uint8_t type;
    uint8_t flow;
};

enum {
    BATCH_RECORDS = 1024
};

/* Records of one thread. */
struct trace_batch {
    const struct memory_thread *thread;
    size_t count;
    uint64_t merged_fetches;
    address_vector physicals;
    struct trace_record records[BATCH_RECORDS];
};

struct trace_sink {
    void *context;
    bool (*take)(void *context, const struct trace_batch *batch); /* returns whether to go on */
    uint64_t
        merged_line; /* unless zero: a fetch that stays in the last one's line, of this size, may be only counted */
};

/* What decoders share. Set the first two, and zero the rest. */
struct record_output {
    struct memory_recording *recording;
    struct trace_sink sink;
    bool is_stopped;
    struct trace_shortcuts shortcuts;
    struct trace_batch batch;
};

enum {
    MAX_OPEN_REPEATS = 8 /* at once, through signals */
};

/* Set the first two, and zero the rest. */
struct trace_decoder {
    struct record_output *output;
    const struct memory_thread *thread;
    uint64_t terms[TERM_PLACES];
    size_t module_count;
    const struct memory_module *module; /* of the last segment */
    uint32_t previous_number;
    uint64_t time;
    uint64_t part[2]; /* zeros unless a window cuts the next segment */
    uint64_t repeats[MAX_OPEN_REPEATS][3];
    uint32_t repeat_depth;

    uint64_t notes_read;            /* from the file of pages */
    VECTOR(struct page_note) notes; /* of the slot */
    size_t next_note;
    struct map noted_pages; /* filled only for entries that came too late for a note */
};

/* Prepares for a frame other than the first. */
void trace_decoder_seek(struct trace_decoder *decoder, const struct chunk_header *frame);
void trace_decoder_deinit(struct trace_decoder *decoder);

/* Decodes from `*offset` up to the next time marker or the slot's end, and leaves `*offset` there. */
struct error *trace_decode(struct trace_decoder *decoder, struct span slot, size_t *offset);

struct tally_point {
    uint64_t records;
    uint32_t previous_number;
};

/* Counts what trace_decode would give for a whole slot whose pages all have their notes. */
struct record_tally {
    struct trace_decoder *decoder;
    const struct trace_shortcut *shortcuts;
    struct tally_point point;
    struct error *error;
};

struct record_tally tally_begin(struct trace_decoder *decoder, uint64_t slot);
struct tally_point tally_slowly(struct record_tally *tally, struct tally_point point, uint32_t word,
                                const uint8_t *values);

/* Takes each entry, and last the zero word. The point is apart so that it can stay in registers. */
static inline struct tally_point tally_entry(struct record_tally *tally, struct tally_point point, uint32_t word,
                                             const uint8_t *values)
{
    const struct trace_shortcut *shortcut =
        find_shortcut(tally->shortcuts, point.previous_number, word >> ENTRY_COUNT_BITS);
    return shortcut ? (struct tally_point){point.records + shortcut->step_count, word >> ENTRY_COUNT_BITS}
                    : tally_slowly(tally, point, word, values);
}

/* Of the time marker at `offset`, since the process's start; `fallback` if there is none. */
uint64_t time_at(struct span slot, size_t offset, uint64_t fallback);

void record_output_deinit(struct record_output *output);
