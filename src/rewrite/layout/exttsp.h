/* Orders the nodes of a weighted graph by the extended travelling-salesman score of Newell and Pupyrev: a jump
 * earns its whole count if it becomes a fall-through, and a little if it is short. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

struct tsp_node {
    uint64_t count; /* how often it ran */
    uint32_t size;  /* in bytes; not zero */
};

struct tsp_jump {
    uint64_t count;
    uint32_t from; /* indexes of nodes */
    uint32_t to;
    bool is_conditional;
};

struct tsp_graph {
    VECTOR(struct tsp_node) nodes;
    VECTOR(struct tsp_jump) jumps;
};

/* Appends the indexes of all nodes to `order`, in the best order that it finds. Node zero always comes first. */
void exttsp_order(const struct tsp_graph *graph, index_vector *order);
