/* Gives the data of the HTML report's tables of imbalance. */
#pragma once

#include "report/call_tree.h"

#include <jansson.h>

/* Returns a new object with the lists "threads" and "ranks", each of the most uneven functions. The tree must be
 * finished, and not grouped yet. */
json_t *imbalance_table_json(const struct call_tree *tree);
