/* Passes quickly over the entries that touch no new page, which are nearly all.
 *
 * A *filter* holds the pages that need no look-up. A first write needs one even if the page has been read, since it may
 * copy the page; so a write is filtered as if it were at an address that no access can have. Beside the filter is a
 * cache of the runs that have been seen. Most of a run's steps have constant addresses, which are in known pages from
 * then on. The cache holds only the other steps, in a form that takes few instructions to test. Both are
 * direct-mapped. */
#pragma once

#include "memory.h"

enum {
    FILTER_SIZE = 1 << 14,
    MAX_KNOWN_RUNS = 1 << 16,
    MAX_KNOWN_STEPS = 1 << 16,
};

/* Its first byte is at `constant + base + index * scale`, where `base` and `index` are values of the entry. */
struct known_step {
    uint64_t constant;
    uint8_t base; /* the value's offset in the entry */
    uint8_t index;
    uint16_t reach; /* from the first byte to the last, plus a page */
    uint32_t scale;
};

struct known_run {
    uint32_t word;
    uint16_t first_step;
    uint8_t step_count;
    uint8_t generation;
};

/* Call forget_known_pages on a zeroed one before its first use. */
struct known_pages {
    uint64_t filter[FILTER_SIZE]; /* each is a page's number plus one */
    struct known_run runs[MAX_KNOWN_RUNS];
    struct known_step steps[MAX_KNOWN_STEPS];
    uint32_t step_count;
    uint8_t generation; /* of the runs that are valid; never zero */
};

void forget_known_pages(struct known_pages *known);

/* Adds the page at this address. Returns whether it is new. */
bool add_known_page(struct known_pages *known, uint64_t page, bool is_store);

/* Adds the run of the entry with this word, once all its pages have been added. `terms` are those of that entry. */
void add_known_run(struct known_pages *known, uint32_t word, const struct trace_step *steps, uint32_t step_count,
                   const uint64_t terms[TERM_PLACES]);

/* Returns the offset of the first entry from `offset` on that may touch a new page, or is no known run. */
size_t pass_known_entries(const struct known_pages *known, struct span buffer, size_t offset);
