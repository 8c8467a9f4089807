/* The steps of graph_lift. They run before there are blocks, on a graph of single instructions, each of which is
 * named by its index in `instructions`. Private to this folder. */
#pragma once

#include "rewrite/program/graph.h"

/* What is known of one instruction. */
struct node {
    uint32_t first_in_edge;  /* the list of the jumps that lead here, or NO_INDEX */
    uint32_t first_out_edge; /* in `in_edges`, where all edges from here follow each other; or NO_INDEX */
    uint32_t table;          /* on the load and on the jump of a dispatch; else NO_INDEX */
    uint32_t visit;          /* the number of the last search that came by */
    bool is_leader;          /* a block starts here */
    bool is_entry;           /* `is_entry`, `is_called` and `is_open` are as in struct block */
    bool is_called;
    bool is_open;
    bool is_landing;         /* a table leads here, or a jump that was not understood may */
    bool is_inside_dispatch; /* it comes after a dispatch's load, up to and including its jump */
};

/* An edge into an instruction, in a linked list of those. Falling through from the previous instruction has none. */
struct in_edge {
    uint32_t source; /* the instruction that jumps */
    uint32_t target;
    uint32_t next; /* an index into `in_edges`, or NO_INDEX */
};

struct lifter {
    const struct program *program;
    struct graph *graph;
    const address_vector *added_entries;         /* sorted: those given to graph_lift_with_entries */
    VECTOR(struct x86_instruction) instructions; /* sorted by address */
    struct node *nodes;                          /* one for each instruction */
    VECTOR(struct in_edge) in_edges;
    struct constant_flow *constant_flows; /* by register: what lifter_constants_at has worked out; or NULL */
    uint32_t searches;                    /* how many lifter_find_writers has made */
    x86_state flags_live_at_labels;       /* set only if some table has a bounds check */
};

/* The instruction that starts at `address`, or NO_INDEX. */
uint32_t lifter_index_of(const struct lifter *lifter, uint64_t address);

/* Whether the instruction before this one in the list runs on into it. */
bool lifter_falls_into(const struct lifter *lifter, uint32_t index);

/* Whether control may come to the instruction by no edge of the function. */
static inline bool lifter_is_entered_from_outside(const struct lifter *lifter, uint32_t index)
{
    return lifter->nodes[index].is_entry || lifter->nodes[index].is_open;
}

/* Adds an edge from instruction `source` to the address `target`, unless no instruction of the function starts
 * there. All edges from one instruction must be added in a row. */
void lifter_add_edge(struct lifter *lifter, uint32_t source, uint64_t target);

/* Appends the instructions whose write to `reg` may reach instruction `index`, the nearest first. */
void lifter_find_writers(struct lifter *lifter, uint32_t index, uint8_t reg, index_vector *writers);

/* What a register may hold just before some instruction. With no flag set, no known path leads there. */
struct held_constants {
    uint64_t value; /* a constant address that it may hold, if `has_value` */
    bool has_value;
    bool has_several; /* it may hold other constant addresses too */
    bool has_unknown; /* it may hold what is no constant address, or comes from outside the function */
};

/* Edges may be added between calls. After any other change to the nodes, call lifter_forget_constants, which also
 * frees what this keeps. */
struct held_constants lifter_constants_at(struct lifter *lifter, uint32_t index, uint8_t reg);
void lifter_forget_constants(struct lifter *lifter);

/* Recognizes dispatches, reads their tables, and adds their edges. */
void find_jump_tables(struct lifter *lifter);

/* Decides which checks each dispatch needs, from the edges, entries and open instructions known so far. */
void prove_jump_tables(struct lifter *lifter);

/* Whether the instruction is an indirect jump that may go where no table says. */
bool lifter_jump_is_unresolved(const struct lifter *lifter, uint32_t index);

/* Notes in the nodes and in the graph where the function's indirect jumps may land. */
void find_landings(struct lifter *lifter);

/* Fills in the blocks' liveness, where they have dead flags and registers, and the graph's `r11_use`.
 * `first_instructions` has the index of each block's first instruction. */
void find_liveness(const struct lifter *lifter, const uint32_t *first_instructions);
