/* Finds the likeliest flow through a network in which all that enters a node leaves it: the one with the least sum of
 * cost * flow - pull * log(flow) over the arcs. Alone, an arc would settle at pull / cost. */
#pragma once

#include "base/vector.h"

struct arc {
    uint32_t from;
    uint32_t to;
    double pull; /* below zero only where other arcs make up for it */
    double cost;
    double flow; /* the result, which is above zero */
};

typedef VECTOR(struct arc) arc_vector;

/* Node zero is the outside. Adds faint arcs where a node cannot be reached from there, or cannot reach it. */
void circulate(arc_vector *arcs, uint32_t node_count);
