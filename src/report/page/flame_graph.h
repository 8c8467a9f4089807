/* Turns a call tree into the data from which assets/flame.js draws the HTML report's flame graph. */
#pragma once

#include "report/call_tree.h"

#include <jansson.h>

/* Returns a new object that lists the graph's stack frames. This changes the tree, by grouping its threads; unless
 * `grouping` is GROUP_ALL, each group gets a labelled box above its stack frames. */
json_t *flame_graph_json(struct call_tree *tree, enum grouping grouping);
