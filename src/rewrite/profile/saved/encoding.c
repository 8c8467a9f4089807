/* The file of a saved profile.
 *
 * Each sort of number goes into a column of its own, which zstd then packs well. Most counts follow from others, since
 * what flows into a block flows out again, so a count that is as expected is stored as zero. The writer and the reader
 * keep the same `struct expectations`, and update it in the same order. */
#include "base/compress.h"
#include "base/memory.h"
#include "recording/format.h"
#include "rewrite/profile/saved/saved_profile.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define SAVED_PROFILE_MAGIC "GRAFTPRF"

enum {
    SAVED_PROFILE_VERSION = 1,
    COMPRESSION_LEVEL = 12,
    MAX_COLUMN_SIZE = 1 << 28,
    ADDRESS_BITS = 48,
    COUNT_BITS = 56,
};

struct saved_profile_header {
    struct file_header file;
    uint64_t checksum; /* XXH3 of all that follows the header */
};

enum column {
    COLUMN_SUMMARY,
    COLUMN_FUNCTION_PLACES,
    COLUMN_FUNCTION_HASHES,
    COLUMN_GAPS,
    COLUMN_SIZES,
    COLUMN_INSTRUCTIONS,
    COLUMN_OWNERS,
    COLUMN_STRICT_HASHES,
    COLUMN_LOOSE_HASHES,
    COLUMN_ENDINGS,
    COLUMN_RANGE_COUNTS,
    COLUMN_TRANSFER_SHAPES,
    COLUMN_NEAR_TARGETS,
    COLUMN_FAR_TARGETS,
    COLUMN_TRANSFER_COUNTS,
    COLUMNS,
};

struct expectations {
    uint64_t address;  /* a range starts where the one before it ended */
    uint32_t function; /* and belongs to the same function */
    uint64_t outflow;  /* a transfer takes what is left of its range's count */
    struct map inflow; /* a range ran as often as earlier transfers led there; by address */
};

/* Jumps are stored by their distance, and calls by their target, which recurs. */
static bool has_near_target(enum transfer_kind kind)
{
    return kind == TRANSFER_FALL || kind == TRANSFER_TAKEN;
}

static uint64_t expected_inflow(const struct expectations *expected, uint64_t address)
{
    uint64_t count = 0;
    map_find(&expected->inflow, address, &count);
    return count;
}

static void note_range(struct expectations *expected, const struct profile_range *range, uint32_t function)
{
    expected->address = range->address + range->size;
    expected->function = function;
    expected->outflow = range->count;
}

/* A direct call leaves the range's count to the transfer that returns from it. */
static void note_transfer(struct expectations *expected, const struct transfer *transfer)
{
    if (transfer->to > transfer->from)
        *map_at(&expected->inflow, transfer->to) += transfer->count;
    if (transfer->kind != TRANSFER_CALL && transfer->count < expected->outflow)
        expected->outflow -= transfer->count;
}

static void put_count(byte_buffer *column, uint64_t count, uint64_t expected)
{
    buffer_uleb(column, count == expected ? 0 : count + 1);
}

static uint64_t take_count(struct cursor *column, uint64_t expected)
{
    uint64_t stored = cursor_uleb(column);
    uint64_t count = stored ? stored - 1 : expected;
    column->failed |= count >> COUNT_BITS != 0;
    return count;
}

static void put_summary(const struct saved_profile *saved, byte_buffer *column)
{
    buffer_u8(column, saved->build_id.size);
    buffer_append(column, saved->build_id.bytes, saved->build_id.size);
    buffer_text(column, saved->path);
    buffer_uleb(column, saved->profile.instructions);
    buffer_uleb(column, saved->profile.lost);
}

static void put_functions(const struct saved_profile *saved, byte_buffer *columns)
{
    struct saved_function previous = {0};
    vector_for_each (function, &saved->functions) {
        const struct function_fingerprint *hashes = &function->fingerprint;
        buffer_uleb(&columns[COLUMN_FUNCTION_PLACES], function->address - previous.address);
        buffer_uleb(&columns[COLUMN_FUNCTION_PLACES], function->ordinal - previous.ordinal);
        buffer_uleb(&columns[COLUMN_FUNCTION_PLACES], hashes->instructions);
        const uint32_t words[] = {hashes->name, hashes->strict, hashes->loose, hashes->references};
        buffer_append(&columns[COLUMN_FUNCTION_HASHES], words, sizeof words);
        previous = *function;
    }
}

static void put_range(const struct profile_range *range, const struct saved_block *block, struct expectations *expected,
                      byte_buffer *columns)
{
    buffer_sleb(&columns[COLUMN_GAPS], (int64_t)(range->address - expected->address));
    buffer_uleb(&columns[COLUMN_SIZES], range->size);
    buffer_uleb(&columns[COLUMN_INSTRUCTIONS], range->instructions);
    buffer_sleb(&columns[COLUMN_OWNERS], (int32_t)(block->function - expected->function));
    buffer_append(&columns[COLUMN_STRICT_HASHES], &block->fingerprint.strict, sizeof block->fingerprint.strict);
    buffer_u8(&columns[COLUMN_LOOSE_HASHES], block->fingerprint.loose);
    buffer_u8(&columns[COLUMN_ENDINGS], block->fingerprint.ending);
    put_count(&columns[COLUMN_RANGE_COUNTS], range->count, expected_inflow(expected, range->address));
    note_range(expected, range, block->function);
}

/* A transfer's shape is its kind plus one, and then how far its source lies from the range's last byte. */
static void put_transfer(const struct transfer *transfer, struct expectations *expected, byte_buffer *columns)
{
    buffer_u8(&columns[COLUMN_TRANSFER_SHAPES], (uint8_t)(transfer->kind + 1));
    buffer_sleb(&columns[COLUMN_TRANSFER_SHAPES], (int64_t)(transfer->from + 1 - expected->address));
    if (has_near_target(transfer->kind))
        buffer_sleb(&columns[COLUMN_NEAR_TARGETS], (int64_t)(transfer->to - transfer->from - 1));
    else
        buffer_uleb(&columns[COLUMN_FAR_TARGETS], transfer->to);
    put_count(&columns[COLUMN_TRANSFER_COUNTS], transfer->count, expected->outflow);
    note_transfer(expected, transfer);
}

/* Each range is followed by the transfers that start before the next range does, and then by a zero shape. */
static void put_ranges(const struct saved_profile *saved, byte_buffer *columns)
{
    const struct profile *profile = &saved->profile;
    struct expectations expected = {0};
    for (size_t i = 0, next = 0; i < profile->ranges.count; i++) {
        uint64_t end = i + 1 < profile->ranges.count ? profile->ranges.items[i + 1].address : UINT64_MAX;
        put_range(&profile->ranges.items[i], &saved->blocks.items[i], &expected, columns);
        for (; next < profile->transfers.count && profile->transfers.items[next].from < end; next++)
            put_transfer(&profile->transfers.items[next], &expected, columns);
        buffer_u8(&columns[COLUMN_TRANSFER_SHAPES], 0);
    }
    map_deinit(&expected.inflow);
}

void saved_profile_encode(const struct saved_profile *saved, byte_buffer *file)
{
    byte_buffer columns[COLUMNS] = {0};
    byte_buffer body = {0};
    put_summary(saved, &columns[COLUMN_SUMMARY]);
    put_functions(saved, columns);
    put_ranges(saved, columns);
    for (byte_buffer *column = columns; column < columns + COLUMNS; column++) {
        compress_column(buffer_span(column, 0), COMPRESSION_LEVEL, &body);
        vector_deinit(column);
    }
    const struct saved_profile_header header = {{SAVED_PROFILE_MAGIC, SAVED_PROFILE_VERSION, sizeof header},
                                                XXH3_64bits(body.items, body.count)};
    buffer_append(file, &header, sizeof header);
    buffer_append(file, body.items, body.count);
    vector_deinit(&body);
}

bool is_saved_profile(struct span file)
{
    return file.size >= strlen(SAVED_PROFILE_MAGIC) &&
           memcmp(file.bytes, SAVED_PROFILE_MAGIC, strlen(SAVED_PROFILE_MAGIC)) == 0;
}

static void take_summary(struct cursor *column, struct saved_profile *saved)
{
    uint8_t id_size = cursor_u8(column);
    column->failed |= id_size > sizeof saved->build_id.bytes;
    if (!column->failed && cursor_read(column, saved->build_id.bytes, id_size))
        saved->build_id.size = id_size;
    const char *path = cursor_text(column);
    saved->path = text_copy(column->failed ? "" : path);
    saved->profile.instructions = cursor_uleb(column);
    saved->profile.lost = cursor_uleb(column);
}

static void take_functions(struct cursor *columns, struct saved_profile *saved)
{
    struct cursor *places = &columns[COLUMN_FUNCTION_PLACES];
    struct cursor *hashes = &columns[COLUMN_FUNCTION_HASHES];
    for (struct saved_function function = {0}; cursor_remaining(hashes) && !hashes->failed && !places->failed;) {
        uint64_t distance = cursor_uleb(places);
        function.address += distance;
        function.ordinal += (uint32_t)cursor_uleb(places);
        function.fingerprint.instructions = (uint32_t)cursor_uleb(places);
        function.fingerprint.name = cursor_u32(hashes);
        function.fingerprint.strict = cursor_u32(hashes);
        function.fingerprint.loose = cursor_u32(hashes);
        function.fingerprint.references = cursor_u32(hashes);
        places->failed |= (distance | function.address) >> ADDRESS_BITS != 0;
        vector_push(&saved->functions, function);
    }
}

/* This and take_transfer return whether what they read is sound. */
static bool take_range(struct cursor *columns, struct expectations *expected, struct saved_profile *saved)
{
    struct profile_range range = {expected->address + (uint64_t)cursor_sleb(&columns[COLUMN_GAPS])};
    range.size = (uint32_t)cursor_uleb(&columns[COLUMN_SIZES]);
    range.instructions = (uint32_t)cursor_uleb(&columns[COLUMN_INSTRUCTIONS]);
    struct saved_block block = {expected->function + (uint32_t)cursor_sleb(&columns[COLUMN_OWNERS])};
    block.fingerprint.strict = cursor_u16(&columns[COLUMN_STRICT_HASHES]);
    block.fingerprint.loose = cursor_u8(&columns[COLUMN_LOOSE_HASHES]);
    block.fingerprint.ending = cursor_u8(&columns[COLUMN_ENDINGS]);
    if (range.address >> ADDRESS_BITS || !range.size || range.instructions > range.size ||
        (block.function != NO_INDEX && block.function >= saved->functions.count) ||
        (saved->blocks.count && range.address < vector_last(&saved->profile.ranges)->address))
        return false;
    range.count = take_count(&columns[COLUMN_RANGE_COUNTS], expected_inflow(expected, range.address));
    vector_push(&saved->profile.ranges, range);
    vector_push(&saved->blocks, block);
    note_range(expected, &range, block.function);
    return true;
}

static bool take_transfer(uint8_t kind, struct cursor *columns, struct expectations *expected, struct profile *profile)
{
    struct transfer transfer = {expected->address - 1 + (uint64_t)cursor_sleb(&columns[COLUMN_TRANSFER_SHAPES]),
                                .kind = kind};
    transfer.to = has_near_target(kind) ? transfer.from + 1 + (uint64_t)cursor_sleb(&columns[COLUMN_NEAR_TARGETS])
                                        : cursor_uleb(&columns[COLUMN_FAR_TARGETS]);
    transfer.count = take_count(&columns[COLUMN_TRANSFER_COUNTS], expected->outflow);
    if (kind > TRANSFER_INDIRECT_CALL || (transfer.from | transfer.to) >> ADDRESS_BITS ||
        (profile->transfers.count && transfer.from < vector_last(&profile->transfers)->from))
        return false;
    vector_push(&profile->transfers, transfer);
    note_transfer(expected, &transfer);
    return true;
}

static bool take_columns(struct cursor *columns, struct saved_profile *saved)
{
    struct expectations expected = {0};
    bool is_sound = true;
    take_summary(&columns[COLUMN_SUMMARY], saved);
    take_functions(columns, saved);
    while (is_sound && cursor_remaining(&columns[COLUMN_ENDINGS])) {
        is_sound = take_range(columns, &expected, saved);
        for (uint8_t shape; is_sound && (shape = cursor_u8(&columns[COLUMN_TRANSFER_SHAPES]));)
            is_sound = take_transfer(shape - 1, columns, &expected, &saved->profile);
    }
    for (size_t i = 0; i < COLUMNS; i++)
        is_sound &= !columns[i].failed && !cursor_remaining(&columns[i]);
    map_deinit(&expected.inflow);
    return is_sound;
}

static bool take_body(struct span body, struct saved_profile *saved)
{
    byte_buffer columns[COLUMNS] = {0};
    struct cursor cursors[COLUMNS];
    struct cursor packed = cursor_over(body);
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < COLUMNS; i++) {
        is_sound = decompress_column(&packed, MAX_COLUMN_SIZE, &columns[i]);
        cursors[i] = cursor_over(buffer_span(&columns[i], 0));
    }
    is_sound = is_sound && take_columns(cursors, saved);
    for (size_t i = 0; i < COLUMNS; i++)
        vector_deinit(&columns[i]);
    return is_sound;
}

struct error *saved_profile_decode(struct span file, struct saved_profile *saved)
{
    *saved = (struct saved_profile){0};
    struct saved_profile_header header;
    struct cursor cursor = cursor_over(file);
    bool has_header = cursor_read(&cursor, &header, sizeof header) && is_saved_profile(file);
    if (has_header && header.file.version > SAVED_PROFILE_VERSION)
        return error_create("is a saved profile of format version %" PRIu32 ", which needs a newer Graft",
                            header.file.version);
    struct span body = cursor_take(&cursor, cursor_remaining(&cursor));
    if (!has_header || header.file.version != SAVED_PROFILE_VERSION || header.file.header_size != sizeof header ||
        XXH3_64bits(body.bytes, body.size) != header.checksum || !take_body(body, saved))
        return error_create("is a saved profile that is damaged or cut short; restore it from a copy, or train again");
    return NULL;
}
