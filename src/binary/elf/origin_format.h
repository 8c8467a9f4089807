/* The layout of the header that every rewritten file carries; see binary/elf/origin.h. Freestanding. */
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
#define ORIGIN_VERSION 2

struct origin_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint64_t code_address; /* of the new code */
    uint64_t code_size;
    uint64_t map_address; /* of the new-to-old address map */
    uint64_t map_size;
    struct build_id original_id;
    uint8_t unused[7];
};
