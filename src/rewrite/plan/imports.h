/* Takes the PLT out of the way of copies.
 *
 * A call to another file goes straight through its GOT slot. A library also calls its own exports that way, since
 * another file may interpose them. Such a function's copy gets a side door in front, which checks that the slot still
 * holds the function, and falls into the copy; so those calls become direct, and interposition still works. */
#pragma once

#include "base/map.h"
#include "rewrite/plan/plan.h"

enum {
    IMPORT_ENTRY_SIZE = 20
};

/* A zeroed value, with `program` set, has no doors. Any thread may read it. */
struct imports {
    const struct program *program;
    struct map slots; /* by the address of each function that gets a door */
};

/* Gives a door to the function that the slot names, which must be moved, unless it has one or cannot. */
void imports_add_entry(struct imports *imports, const struct relocation *slot);
void imports_deinit(struct imports *imports);

/* Adds the function's door, if it gets one; `count` is how often that is used. Comes after probes at its entry. */
void add_import_entry(const struct imports *imports, const struct graph *graph, uint64_t count,
                      struct plan_function *function);

/* Redirects the function's calls and tail calls. */
void bypass_linkage_table(const struct imports *imports, struct plan_function *function);
