/* Finds the likeliest "circulation": a flow through a network in which all that enters a node also leaves it.
 *
 * It is the flow with the least sum of cost * flow - pull * log(flow) over the arcs. That sum is the negative
 * log-likelihood of seeing `pull` events on an arc that yields `cost` events for each unit of flow. So an arc by
 * itself would get a flow of pull / cost. rewrite/profile/samples.c uses this to turn samples into counts. */
#pragma once

#include "base/vector.h"

struct arc {
    uint32_t from; /* the numbers of its nodes */
    uint32_t to;
    double pull; /* below zero only where other arcs make up for it */
    double cost;
    double flow; /* the result, which is above zero */
};

typedef VECTOR(struct arc) arc_vector;

/* Sets each arc's flow. Node zero stands for all that is outside the network. Where a node cannot be reached from
 * there, or cannot reach it, an arc is appended that gets very little flow. */
void circulate(arc_vector *arcs, uint32_t node_count);
