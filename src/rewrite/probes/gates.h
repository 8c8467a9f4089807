/* Gates start the runtime. There is one wherever control comes from old code into a copy, so no probe runs before
 * it, and nothing depends on constructors or on the loader. There is one more wherever a fork may return, so that
 * a child gets counters of its own. */
#pragma once

#include "rewrite/plan/plan.h"

/* Returns a new block, which leads to `next`. */
uint32_t add_gate(const struct graph *graph, struct plan_function *function, struct target next, uint64_t address,
                  uint32_t rank);

/* If the call that ends the block may fork, adds a gate behind it. Returns the block that now leads to the next. */
uint32_t add_fork_gate(const struct program *program, const struct graph *graph, uint32_t block,
                       struct plan_function *function);

/* Comes after all other probes at the entries. */
void add_entry_gates(const struct graph *graph, struct plan_function *function);

/* As plan_insert, for an item that changes the flags in `changed`, and keeps them if they are `live`. */
void insert_keeping_flags(struct plan_function *function, uint32_t block, struct item item, x86_state live);
