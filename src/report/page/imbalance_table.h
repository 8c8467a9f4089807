/* Gives the data of the HTML report's tables of imbalance. */
#pragma once

#include "report/call_tree.h"

#include <jansson.h>

/* Returns a new object with the lists "threads" and "ranks", each of the most uneven functions. This finishes the tree,
 * which must not be grouped yet. */
json_t *imbalance_table_json(struct call_tree *tree);
