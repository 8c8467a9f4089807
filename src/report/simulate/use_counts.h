/* Counts one thread's accesses by instruction and address, in bounded memory. The table is set-associative, and grows
 * with the thread's work up to a limit. In a full set, a newcomer replaces the use of the lowest rank and inherits
 * that rank, as in the Space-Saving algorithm. So busy uses stay, and a count is never too high.
 *
 * What a table holds depends only on its own thread's accesses, and not on when other threads ran. */
#pragma once

#include "report/simulate/data.h"

/* A *use* is what one step does at one address in one phase. */
struct use_count {
    uint64_t address;
    uint64_t count;          /* zero if the place is empty */
    uint64_t inherited;      /* the rank is this plus the count */
    struct data_place place; /* what lay there at the first store; without an owner for a load, or if it is not known */
    uint32_t step;
    uint32_t phase; /* see lifetimes.h */
    uint16_t size;
    bool is_write;
};

/* A zeroed table is empty. */
struct use_table {
    struct use_count *uses;
    size_t capacity; /* zero or a power of two */
    uint64_t accesses;
};

/* Counts a load or a store. `place` is read only for a store. */
void use_table_add(struct use_table *table, const struct trace_record *record, uint32_t phase,
                   const struct data_place *place);
void use_table_deinit(struct use_table *table);
