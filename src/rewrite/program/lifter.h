/* The steps of graph_lift, which work on single instructions. Private to this folder. */
#pragma once

#include "rewrite/program/graph.h"

struct node {
    uint32_t first_arrow; /* the jumps that lead here, or NO_INDEX */
    uint32_t table;       /* on the load and on the jump of a dispatch; else NO_INDEX */
    uint32_t visit;       /* the last search that came by */
    bool is_leader;
    bool is_entry;
    bool is_called;
    bool is_open;
    bool is_landing;         /* of a table, or possibly of a jump that was not understood */
    bool is_inside_dispatch; /* past its load */
};

struct arrow {
    uint32_t source;
    uint32_t next;
};

struct lifter {
    const struct program *program;
    struct graph *graph;
    const address_vector *added_entries; /* sorted */
    VECTOR(struct x86_instruction) instructions;
    struct node *nodes; /* one for each instruction */
    VECTOR(struct arrow) arrows;
    uint32_t searches;
    x86_state flags_live_at_labels;
};

/* The instruction that starts at `address`, or NO_INDEX. */
uint32_t lifter_index_of(const struct lifter *lifter, uint64_t address);

/* Whether the instruction before this one in the list runs on into it. */
bool lifter_falls_into(const struct lifter *lifter, uint32_t index);

void lifter_add_arrow(struct lifter *lifter, uint32_t source, uint64_t target);

/* Adds the instructions whose write to `reg` may reach this one, the nearest first. Returns false if a value may also
 * come from outside the function. */
bool lifter_find_writers(struct lifter *lifter, uint32_t index, uint8_t reg, index_vector *writers);

/* Recognizes dispatches, reads their tables, and adds their arrows. */
void find_jump_tables(struct lifter *lifter);

/* Decides which checks each dispatch needs, from the arrows, entries and open instructions known so far. */
void prove_jump_tables(struct lifter *lifter);

/* Whether some indirect jump may go where no table says. */
bool lifter_jump_is_unresolved(const struct lifter *lifter, uint32_t index);

/* Notes in the nodes and in the graph where the function's indirect jumps may land. */
void find_landings(struct lifter *lifter);

/* Fills in the blocks' liveness and free places. `first_instructions` has each block's first instruction. */
void find_liveness(const struct lifter *lifter, const uint32_t *first_instructions);
