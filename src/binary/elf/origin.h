/* A rewritten file records its origin: the original's build ID, and a map from new addresses to old ones.
 *
 * The origin header opens a loaded segment, so that it survives `strip` and is found without section headers.
 * docs/formats.md has the layout. */
#pragma once

#include "binary/elf/notes.h"

/* A range of new code, and the address in the original that it came from. */
struct origin_range {
    uint64_t address;
    uint64_t original;
    uint32_t size;
    bool is_copy; /* copied byte for byte; otherwise all of it stands for the instruction at `original` */
};

typedef VECTOR(struct origin_range) origin_range_vector;

/* A header in which the caller has yet to set the addresses and sizes of the code and the map. */
struct origin_header origin_header_create(const struct build_id *original_id);

/* Ranges that are adjacent in the new code, packed until the whole map is written. A zeroed group is empty. */
struct origin_group {
    uint64_t address;
    uint64_t original; /* of the first range */
    uint32_t size;
    uint32_t count;
    byte_buffer sizes; /* its share of the map's columns */
    byte_buffer steps;
};

typedef VECTOR(struct origin_group) origin_group_vector;

void origin_group_init(const origin_range_vector *ranges, struct origin_group *group);
void origin_group_deinit(struct origin_group *group);

/* Appends a whole map to `map`. It is smallest if the groups are sorted by address. */
void origin_map_write(const origin_group_vector *groups, byte_buffer *map);

/* Reads the origin header. Returns false if there is none, which means that Graft did not write the file. */
bool image_find_origin(const struct image *image, struct origin_header *header);
bool image_is_rewritten(const struct image *image);

/* Decodes a map into ranges, sorted by address. Returns false if the map is damaged. */
bool origin_map_read(struct span bytes, origin_range_vector *ranges);

/* Reads the header and the ranges, which come sorted by address. */
struct error *image_read_origin(const struct image *image, struct origin_header *header, origin_range_vector *ranges);

/* The original address of new code at `address`; zero if the map has none. */
uint64_t origin_of(const origin_range_vector *ranges, uint64_t address);
