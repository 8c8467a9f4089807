/* Finds the other names of a file, so that all of them can be replaced together. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* Adds to `names` each name that the file at the real path `name` has inside the root, unless it is there already.
 * Returns how many of its links were not found, because they lie outside the root or in folders that cannot be read. */
uint64_t find_hard_links(const char *root, const char *name, text_vector *names);

/* Appends a copy of `name`, unless it is there already. */
void add_name(text_vector *names, const char *name);
bool has_name(const text_vector *names, const char *name);
