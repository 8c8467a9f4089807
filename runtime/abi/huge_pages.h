/* What the start-up code of --huge-pages is told. Freestanding. */
#pragma once

#include <stdint.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* Addresses are distances from this structure. */
struct huge_pages_config {
    int64_t next; /* the original entry point or initializer */
    int64_t start;
    uint64_t size;
};
