/* Guesses how often code runs, from its shape alone. The guesses decide only where counters go, never what is
 * counted. */
#pragma once

#include "rewrite/program/graph.h"

/* A guess at the probability that control leaves the block by its edge number `index`. */
float guess_probability(const struct program *program, const struct graph *graph, const struct block *block,
                        uint32_t index);

/* A guess at how often each block runs in one call. The caller frees it. */
float *guess_frequencies(const struct program *program, const struct graph *graph);
