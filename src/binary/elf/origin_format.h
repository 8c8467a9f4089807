/* The header that a rewritten file carries. Freestanding. */
#pragma once

#include <stdint.h>

enum {
    BUILD_ID_MAX_SIZE = 64
};

struct build_id {
    uint8_t size;
    uint8_t bytes[BUILD_ID_MAX_SIZE];
};

#define ORIGIN_MAGIC "GRAFTMAP"
#define ORIGIN_VERSION 1

struct origin_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t code_address;
    uint64_t code_size;
    uint64_t map_address;
    uint64_t map_size;
    struct build_id original_id;
    uint8_t unused[7];
};
