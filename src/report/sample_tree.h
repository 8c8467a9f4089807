/* Adds sample sets to a call tree.
 *
 * A sampled instruction gives a node for its function, and one more for each inlined call that it lies in, as far as
 * debug information tells. Time off the CPU ends in a node of its own, "[waiting]" or "[runnable]", so that it is no
 * function's self time. */
#pragma once

#include "report/call_tree.h"

/* Adds a set, with a new root for each of its threads. If its period differs from the tree's, its counts are scaled.
 * Unless `numbers` is NULL, it receives the tree's node for each of the set's. */
void call_tree_add_samples(struct call_tree *tree, const struct sample_set *samples, uint32_t *numbers);

/* The node for the samples of `node`'s stack that are in this state. */
uint32_t call_tree_state_node(struct call_tree *tree, uint32_t node, enum sample_state state);
