/* A gate is a probe that starts the runtime if it has not run in this process yet:
 *
 *         cmpb  $0, started(%rip)       a byte in a page that a fork wipes
 *         je    2f
 *     1:  ...
 *     2:  call  graft_start             out of line, unless the gate must save the flags or lies there itself
 *         jmp   1b
 *
 * There is one wherever control comes from old code into a copy. So no other probe runs before the runtime has
 * started, and nothing depends on constructors or on the loader. There is another wherever a fork may return, so
 * that a child gets counters of its own. */
#pragma once

#include "rewrite/plan/plan.h"

/* Adds a block with a gate, which unwinds as the instruction at `address` and leads to `next`. Returns that block. */
uint32_t add_gate(const struct graph *graph, struct plan_function *function, struct target next, uint64_t address,
                  uint32_t rank);

/* If the call that ends the block may fork, adds a gate behind it and returns the gate's block. Otherwise returns
 * `block`. */
uint32_t add_fork_gate(const struct program *program, const struct graph *graph, uint32_t block,
                       struct plan_function *function);

/* Puts a gate between each patch and its entry. Call this after adding all other probes at the entries. */
void add_entry_gates(const struct graph *graph, struct plan_function *function);

/* As plan_insert, but saves and restores the flags around the item if it changes any that are `live`. */
void insert_keeping_flags(struct plan_function *function, uint32_t block, struct item item, x86_state live);
