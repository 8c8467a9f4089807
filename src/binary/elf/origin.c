/* Encodes and decodes the address map. Version 2 has three columns of LEB128 numbers, each compressed on its own: the
 * groups, the sizes of their ranges, and the ranges' original addresses. Version 1 has much the same numbers, mixed
 * and not compressed. A recording keeps a map without its header, so the map's first byte tells the two apart. */
#include "binary/elf/origin.h"

#include "base/compress.h"
#include "base/numbers.h"

#include <string.h>

enum column {
    COLUMN_GROUPS,
    COLUMN_SIZES,
    COLUMN_STEPS,
    COLUMNS,
};

enum {
    VERSION_FOLLOWS = 0, /* a map of version 1 opens with the address of new code, which is never zero */
    COMPRESSION_LEVEL = 3,
    MAX_EXPANSION = 64, /* a column may be this many times the size of the map, which bounds what damage can cost */
};

struct origin_header origin_header_create(const struct build_id *original_id)
{
    struct origin_header header = {
        .version = ORIGIN_VERSION, .header_size = sizeof header, .original_id = *original_id};
    memcpy(header.magic, ORIGIN_MAGIC, sizeof header.magic);
    return header;
}

/* The original address at which the next range is expected. Its step is its distance from there. */
static uint64_t expected_after(const struct origin_range *range)
{
    return range->original + (range->is_copy ? range->size : 0);
}

void origin_group_init(const origin_range_vector *ranges, struct origin_group *group)
{
    *group = (struct origin_group){.count = (uint32_t)ranges->count};
    if (!ranges->count)
        return;
    group->address = ranges->items[0].address;
    group->original = ranges->items[0].original;
    vector_for_each (range, ranges) {
        group->size += range->size;
        buffer_uleb(&group->sizes, (uint64_t)range->size << 1 | range->is_copy);
        if (range != ranges->items)
            buffer_sleb(&group->steps, (int64_t)(range->original - expected_after(range - 1)));
    }
}

void origin_group_deinit(struct origin_group *group)
{
    vector_deinit(&group->sizes);
    vector_deinit(&group->steps);
}

static void fill_columns(const origin_group_vector *groups, byte_buffer *columns)
{
    uint64_t end = 0;
    vector_for_each (group, groups) {
        if (!group->count)
            continue;
        buffer_sleb(&columns[COLUMN_GROUPS], (int64_t)(group->address - end));
        buffer_uleb(&columns[COLUMN_GROUPS], group->count);
        buffer_uleb(&columns[COLUMN_GROUPS], group->original);
        buffer_append(&columns[COLUMN_SIZES], group->sizes.items, group->sizes.count);
        buffer_append(&columns[COLUMN_STEPS], group->steps.items, group->steps.count);
        end = group->address + group->size;
    }
}

void origin_map_write(const origin_group_vector *groups, byte_buffer *map)
{
    byte_buffer columns[COLUMNS] = {0};
    size_t start = map->count;
    size_t largest = 0;
    fill_columns(groups, columns);
    buffer_u8(map, VERSION_FOLLOWS);
    buffer_u8(map, ORIGIN_VERSION);
    for (byte_buffer *column = columns; column < columns + COLUMNS; column++) {
        largest = max_u64(largest, column->count);
        compress_column(buffer_span(column, 0), COMPRESSION_LEVEL, map);
        vector_deinit(column);
    }
    /* The map of very regular code shrinks by more than a reader accepts, and is padded. */
    size_t least = largest / MAX_EXPANSION + 1;
    buffer_extend(map, least - min_u64(least, map->count - start));
}

bool image_find_origin(const struct image *image, struct origin_header *header)
{
    vector_for_each (segment, &image->segments) {
        struct cursor cursor = cursor_over(image_segment_bytes(image, segment));
        if (segment->p_type == PT_LOAD && cursor_read(&cursor, header, sizeof *header) &&
            memcmp(header->magic, ORIGIN_MAGIC, sizeof header->magic) == 0) {
            header->original_id.size = (uint8_t)min_u64(header->original_id.size, BUILD_ID_MAX_SIZE);
            return true;
        }
    }
    return false;
}

bool image_is_rewritten(const struct image *image)
{
    struct origin_header header;
    return image_find_origin(image, &header);
}

static void read_version_1_group(struct cursor *map, origin_range_vector *ranges)
{
    uint64_t address = cursor_uleb(map);
    uint64_t original = 0;
    for (uint64_t count = cursor_uleb(map); count && !map->failed; count--) {
        uint64_t size_and_kind = cursor_uleb(map);
        original += (uint64_t)cursor_sleb(map);
        vector_push(ranges,
                    (struct origin_range){address, original, (uint32_t)(size_and_kind >> 1), size_and_kind & 1});
        address += size_and_kind >> 1;
    }
}

static bool read_version_1(struct cursor map, origin_range_vector *ranges)
{
    while (cursor_remaining(&map))
        read_version_1_group(&map, ranges);
    return !map.failed;
}

static bool read_columns(const byte_buffer *columns, origin_range_vector *ranges)
{
    struct cursor groups = cursor_over(buffer_span(&columns[COLUMN_GROUPS], 0));
    struct cursor sizes = cursor_over(buffer_span(&columns[COLUMN_SIZES], 0));
    struct cursor steps = cursor_over(buffer_span(&columns[COLUMN_STEPS], 0));
    uint64_t address = 0;
    while (cursor_remaining(&groups)) {
        address += (uint64_t)cursor_sleb(&groups);
        uint64_t count = cursor_uleb(&groups);
        uint64_t original = cursor_uleb(&groups);
        for (; count && !sizes.failed; count--) {
            uint64_t size_and_kind = cursor_uleb(&sizes);
            struct origin_range range = {address, original, (uint32_t)(size_and_kind >> 1), size_and_kind & 1};
            vector_push(ranges, range);
            address += range.size;
            original = expected_after(&range) + (count > 1 ? (uint64_t)cursor_sleb(&steps) : 0);
        }
    }
    return !groups.failed && !sizes.failed && !steps.failed && !cursor_remaining(&sizes) && !cursor_remaining(&steps);
}

static bool read_version_2(struct cursor map, origin_range_vector *ranges)
{
    byte_buffer columns[COLUMNS] = {0};
    bool is_sound = cursor_u8(&map) == VERSION_FOLLOWS && cursor_u8(&map) == ORIGIN_VERSION;
    for (size_t i = 0; i < COLUMNS; i++)
        is_sound = is_sound && decompress_column(&map, map.span.size * MAX_EXPANSION, &columns[i]);
    is_sound = is_sound && read_columns(columns, ranges);
    for (size_t i = 0; i < COLUMNS; i++)
        vector_deinit(&columns[i]);
    return is_sound;
}

bool origin_map_read(struct span bytes, origin_range_vector *ranges)
{
    bool has_version = bytes.size && bytes.bytes[0] == VERSION_FOLLOWS;
    bool is_sound = (has_version ? read_version_2 : read_version_1)(cursor_over(bytes), ranges);
    vector_sort_by_key(ranges);
    return is_sound;
}

struct error *image_read_origin(const struct image *image, struct origin_header *header, origin_range_vector *ranges)
{
    if (!image_find_origin(image, header))
        return error_create("%s: was not written by Graft", image->path);
    if (header->version > ORIGIN_VERSION)
        return error_create("%s: was written by a newer Graft; upgrade to read it", image->path);
    struct span map = image_bytes(image, header->map_address, header->map_size);
    if (!origin_map_read(map, ranges) || map.size != header->map_size)
        return error_create("%s: its address map is damaged; rewrite the original again", image->path);
    return NULL;
}

uint64_t origin_of(const origin_range_vector *ranges, uint64_t address)
{
    const struct origin_range *range = vector_floor(ranges, address);
    if (!range || !in_range(address, range->address, range->size))
        return 0;
    return range->original + (range->is_copy ? address - range->address : 0);
}
