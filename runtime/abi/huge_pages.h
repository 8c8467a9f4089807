/* What Graft tells the start-up code that --huge-pages adds to a file (runtime/huge_pages). Freestanding. */
#pragma once

#include <stdint.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* Addresses are distances from this structure. */
struct huge_pages_config {
    int64_t next;  /* the original entry point or initializer */
    int64_t start; /* of the code that is to lie on huge pages */
    uint64_t size;
};
