/* Collects value records, hands each to its event, and decodes their values. */
#include "recording/calls/values.h"

#include "base/numbers.h"

#include <string.h>

static enum value_control_type control_type_of(uint64_t word)
{
    return (enum value_control_type)(word >> 8 * VALUE_WORD_BYTES);
}

static enum value_type type_of(uint64_t word)
{
    return (enum value_type)(uint8_t)(word >> VALUE_NUMBER_BITS);
}

/* Moves a pending record behind the others, where its memory waits to be used again. */
static void remove_pending(struct value_reader *reader, uint32_t index)
{
    struct pending_record removed = reader->pending[index];
    reader->pending_count--;
    memmove(&reader->pending[index], &reader->pending[index + 1], (reader->pending_count - index) * sizeof removed);
    reader->pending[reader->pending_count] = removed;
}

/* A record whose first words are missing, as at the start of a stream that was cut, is dropped. */
static void close_record(struct value_reader *reader, uint32_t tag, size_t count)
{
    if (count <= reader->open.count) {
        if (reader->pending_count == MAX_PENDING_RECORDS)
            remove_pending(reader, 0);
        struct pending_record *record = &reader->pending[reader->pending_count++];
        record->tag = tag;
        record->words.count = 0;
        for (size_t i = reader->open.count - count; i < reader->open.count; i++)
            vector_push(&record->words, reader->open.items[i]);
    }
    reader->open.count = 0;
}

void value_reader_take_word(struct value_reader *reader, uint64_t word)
{
    if (control_type_of(word) == CONTROL_VALUES)
        close_record(reader, (uint32_t)word % (1 << VALUES_TAG_BITS), (uint16_t)(word >> VALUES_TAG_BITS));
    else
        vector_push(&reader->open, word);
}

/* A function that is not known to set errno may have left an old value there. So errno applies only if the call has
 * changed it. It is always a record's last word. */
static void settle_errno(struct value_reader *reader, uint64_t frame)
{
    if (!reader->taken.count)
        return;
    uint64_t *last = vector_last(&reader->taken);
    uint64_t number = widen_value(*last);
    uint64_t before = 0;
    if (type_of(*last) == VALUE_ERRNO_BEFORE) {
        *map_at(&reader->errno_before, frame) = number;
        reader->taken.count--;
    } else if (type_of(*last) == VALUE_ERRNO_AFTER) {
        *last = value_control_word(CONTROL_VALUE, (uint64_t)VALUE_ERRNO << VALUE_NUMBER_BITS | (uint32_t)number);
        reader->taken.count -= !map_find(&reader->errno_before, frame, &before) || before == number;
    }
}

void value_reader_find_record(struct value_reader *reader, uint32_t tag, uint64_t frame)
{
    uint32_t index = reader->pending_count;
    while (index && reader->pending[index - 1].tag != tag)
        index--;
    if (!index--)
        return;
    value_words spare = reader->taken;
    reader->taken = reader->pending[index].words;
    reader->pending[index].words = spare;
    reader->has_values = true;
    reader->tag = tag;
    remove_pending(reader, index);
    settle_errno(reader, frame);
}

void value_reader_deinit(struct value_reader *reader)
{
    for (size_t i = 0; i < MAX_PENDING_RECORDS; i++)
        vector_deinit(&reader->pending[i].words);
    vector_deinit(&reader->open);
    vector_deinit(&reader->taken);
    map_deinit(&reader->errno_before);
    *reader = (struct value_reader){0};
}

bool next_value(const value_words *words, size_t *index, struct value *value)
{
    size_t size = 0;
    for (; *index < words->count && control_type_of(words->items[*index]) == CONTROL_VALUE_BYTES; ++*index) {
        if (size < MAX_STRING_BYTES) {
            memcpy(value->bytes + size, &words->items[*index], VALUE_WORD_BYTES);
            size += VALUE_WORD_BYTES;
        }
    }
    if (*index == words->count)
        return false;
    uint64_t word = words->items[(*index)++];
    value->type = type_of(word);
    value->number = widen_value(word);
    if (value->type == VALUE_STRING || value->type == VALUE_CUT_STRING)
        value->number = min_u64(value->number, size);
    else if (size)
        value->number = words->items[*index - 2] << VALUE_NUMBER_BITS | word % (UINT64_C(1) << VALUE_NUMBER_BITS);
    return true;
}
