/* Encodes and decodes the address map. It is a series of groups, each a start address, a count, and for each range its
 * size and the step in its original address, all as LEB128. */
#include "binary/elf/origin.h"

#include "base/numbers.h"

#include <string.h>

struct origin_header origin_header_create(const struct build_id *original_id)
{
    struct origin_header header = {
        .version = ORIGIN_VERSION, .header_size = sizeof header, .original_id = *original_id};
    memcpy(header.magic, ORIGIN_MAGIC, sizeof header.magic);
    return header;
}

void origin_map_append(byte_buffer *map, const struct origin_range *ranges, size_t count)
{
    if (!count)
        return;
    buffer_uleb(map, ranges[0].address);
    buffer_uleb(map, count);
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_uleb(map, (uint64_t)ranges[i].size << 1 | ranges[i].is_copy);
        buffer_sleb(map, (int64_t)(ranges[i].original - previous));
        previous = ranges[i].original;
    }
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

static void read_group(struct cursor *map, origin_range_vector *ranges)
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

bool origin_map_read(struct span bytes, origin_range_vector *ranges)
{
    struct cursor map = cursor_over(bytes);
    while (cursor_remaining(&map))
        read_group(&map, ranges);
    vector_sort_by_key(ranges);
    return !map.failed;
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
