/* Decides which function of the old recording is which of the new. Files are paired first, since two builds of a
 * program may have different paths and names. Within two copies of one build, functions pair by address. Across builds
 * they pair by name, less the suffixes that compilers give to clones. A function without a name is called after its
 * address, which means nothing in another build, so it pairs only if its code has been recognized there. */
#pragma once

#include "report/diff/side.h"

/* A file on both sides, or on only one. */
struct module_pair {
    const struct tree_module *modules[SIDES]; /* NULL on the side that lacks it */
    struct map new_addresses; /* for the owner to fill in: where each recognized old function lies in the new build */
};

/* The sides must outlive the pairing. */
struct pairing {
    VECTOR(struct module_pair) pairs;
    json_t *pair_numbers[SIDES]; /* by a file's path: its index in `pairs` */
};

void pairing_init(const struct diff_side sides[SIDES], struct pairing *pairing);
void pairing_deinit(struct pairing *pairing);

/* Whether the pair holds two different builds. */
bool pair_spans_builds(const struct module_pair *pair);

/* The pair that the function's file is in; NULL if it is in no file. */
const struct module_pair *pair_of_function(const struct pairing *pairing, enum side side,
                                           struct function_identity function);

/* Whether the function is only called after its address. */
bool is_unnamed(struct function_identity function);

/* A key for a map. Functions have the same key if they count as the same. */
uint64_t pairing_key(const struct pairing *pairing, enum side side, struct function_identity function);
