/* Reads the arguments and results in a stream of calls; values_format.h has their layout. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "recording/calls/values_format.h"

/* The words of one record, without the one that closes it. */
typedef VECTOR(uint64_t) value_words;

enum {
    MAX_PENDING_RECORDS = 16 /* one more than the signal handlers that may interrupt each other's probes */
};

struct pending_record {
    uint32_t tag;
    value_words words;
};

/* Gives each event its record. A zeroed value is ready. Its user may read the last four fields. */
struct value_reader {
    value_words open;                                   /* words that no CONTROL_VALUES has closed */
    struct pending_record pending[MAX_PENDING_RECORDS]; /* records that wait for their event, the newest last */
    uint32_t pending_count;
    struct map errno_before; /* by stack frame */
    uint32_t function;       /* of the last event, as an index into the recording's `functions` */
    uint32_t tag;            /* of that event, if it had a record */
    bool has_values;         /* whether the last event had a record, even an empty one */
    value_words taken;       /* that record. It has errno only where that applies, and then as VALUE_ERRNO. */
};

/* Takes a control word of one of the types of enum value_control_type. */
void value_reader_take_word(struct value_reader *reader, uint64_t word);

/* Finds the record of an event in this stack frame. `tag` is the event's kind and function, as the stream has them. */
void value_reader_find_record(struct value_reader *reader, uint32_t tag, uint64_t frame);

/* Is called for each event, and costs little in a stream without values. */
static inline void value_reader_take_event(struct value_reader *reader, uint32_t tag, uint32_t function, uint64_t frame)
{
    reader->has_values = false;
    reader->function = function;
    if (reader->pending_count)
        value_reader_find_record(reader, tag, frame);
}

/* Frees the reader, and leaves it ready for another part of the stream. */
void value_reader_deinit(struct value_reader *reader);

struct value {
    enum value_type type; /* a damaged stream may have any */
    uint64_t number;      /* for a string, its length */
    char bytes[MAX_STRING_BYTES + VALUE_WORD_BYTES];
};

/* Decodes the value that starts at word `*index` of a record, and steps past it. Returns false at the end. */
bool next_value(const value_words *words, size_t *index, struct value *value);
