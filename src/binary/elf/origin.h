/* What a rewritten file says of its original: the build ID, and the new-to-old address map.
 *
 * The header opens a loaded segment, so that it outlives every `strip` and is found without sections.
 * docs/formats.md has the layout. */
#pragma once

#include "binary/elf/notes.h"

/* A run of new code, and where it came from. */
struct origin_range {
    uint64_t address;
    uint64_t original;
    uint32_t size;
    bool is_copy; /* byte for byte; otherwise all of it stands for the one instruction at `original` */
};

typedef VECTOR(struct origin_range) origin_range_vector;

struct origin_header origin_header_create(const struct build_id *original_id);

/* Appends one group of adjacent ranges to a map. */
void origin_map_append(byte_buffer *map, const struct origin_range *ranges, size_t count);

bool image_find_origin(const struct image *image, struct origin_header *header);
bool image_is_rewritten(const struct image *image);

/* The ranges come sorted by address. Returns false if the map is damaged. */
bool origin_map_read(struct span bytes, origin_range_vector *ranges);

/* Reads the header and the ranges, which come sorted by address. */
struct error *image_read_origin(const struct image *image, struct origin_header *header, origin_range_vector *ranges);

/* The original address of new code at `address`; zero if the map has none. */
uint64_t origin_of(const origin_range_vector *ranges, uint64_t address);
