/* Turns a thread's entries into records: one for each fetch, load and store, with markers between. */
#pragma once

#include "recording/memory.h"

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
    address_vector physicals;
    struct trace_record records[BATCH_RECORDS];
};

struct trace_sink {
    void *context;
    bool (*take)(void *context, const struct trace_batch *batch); /* returns whether to go on */
};

/* What decoders share. Set the first two, and zero the rest. */
struct record_output {
    struct memory_recording *recording;
    struct trace_sink sink;
    bool is_stopped;
    struct trace_batch batch;
};

/* Where control may go from the last segment without a gap. */
struct segment_exit {
    const struct trace_segment *segment; /* NULL: anywhere */
    const struct trace_step *fetch;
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
    struct segment_exit exit;
    uint64_t time;
    uint64_t part[2]; /* zeros unless a window cuts the next segment */
    uint64_t repeats[MAX_OPEN_REPEATS][3];
    uint32_t repeat_depth;

    uint64_t notes_read;            /* from the file of pages */
    VECTOR(struct page_note) notes; /* of the slot */
    size_t next_note;
    struct map noted_pages; /* filled only for entries that came too late for a note */
    struct pair_count *pair_counts;
};

/* Prepares for a frame other than the first. */
void trace_decoder_seek(struct trace_decoder *decoder, const struct frame_header *frame);
void trace_decoder_deinit(struct trace_decoder *decoder);

/* Decodes from `*offset` up to the next time marker or the slot's end, and leaves `*offset` there. */
struct error *trace_decode(struct trace_decoder *decoder, struct span slot, size_t *offset);

/* Adds to `*records` what trace_decode would give for a whole slot whose pages all have their notes. */
struct error *trace_count(struct trace_decoder *decoder, struct span slot, uint64_t *records);

/* Of the time marker at `offset`, since the process's start; `fallback` if there is none. */
uint64_t time_at(struct span slot, size_t offset, uint64_t fallback);

void record_output_deinit(struct record_output *output);
