/* Finds the GOT slots that --huge-heap may point at its hooks (runtime/huge_pages). */
#pragma once

#include "rewrite/program/program.h"
#include "runtime/abi/huge_pages.h"

/* A zeroed one hooks nothing. */
struct heap_hooks {
    uint64_t got_slots[HOOK_COUNT]; /* the address for each hook; zero if the file has no such slot */
};

/* Returns NULL if the hooks can give the file huge pages. Otherwise returns why not, and leaves `hooks` zeroed. */
const char *find_heap_hooks(const struct program *program, struct heap_hooks *hooks);

bool has_heap_hooks(const struct heap_hooks *hooks);

/* Whether the file is linked dynamically with glibc. */
bool needs_glibc(const struct image *image);
