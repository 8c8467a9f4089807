/* The control-flow graph of one function. To "lift" a function is to decode it into its graph, recover its jump
 * tables and work out liveness.
 *
 * Calls end blocks. Blocks are sorted by address, and two overlap only where a jump lands inside an instruction, as
 * over a `lock` prefix. A graph points into its program, which must outlive it. */
#pragma once

#include "binary/x86/dispatch.h"
#include "rewrite/program/program.h"

#define NO_OFFSET UINT16_MAX

struct edge {
    uint64_t target;
    uint64_t count; /* from a profile */
    uint32_t block; /* NO_INDEX if the target is no block of this function */
};

/* A basic block. Its edges, from `first_edge` on in the graph's, are: the target of a jump or branch, then the next
 * instruction if it may run; or else the distinct targets of a jump table, sorted. */
struct block {
    uint64_t address;
    uint64_t count;  /* from a profile */
    uint64_t target; /* of the last instruction's direct branch or RIP-relative operand */
    uint32_t size;
    uint32_t instruction_count;
    uint32_t first_edge;
    uint32_t edge_count;
    uint32_t table; /* if the block is a dispatch, from its load to its jump: its table; else NO_INDEX */
    x86_state live; /* the registers and flags that may be read from its start on */

    /* Where a probe is cheap: the first offset in the block at which X86_OTHER_FLAGS are dead, and the first at
     * which some register is dead, which is `free_register`. Each is NO_OFFSET if there is no such place. */
    uint16_t flags_free_at;
    uint16_t register_free_at;
    uint8_t free_register;

    /* The last instruction's `flow`, `condition`, size and `field_offset`, as in its struct x86_outline. */
    uint8_t flow;
    uint8_t condition;
    uint8_t last_size;
    uint8_t field_offset;

    bool is_entry;     /* the function starts here, or other functions or the unwinder come in here */
    bool is_called;    /* an entry that old code may reach other than by a direct jump */
    bool is_open;      /* an indirect jump that was not understood may land here */
    bool calls_import; /* it ends with a call through the PLT or the GOT */
};

/* A recovered jump table and its dispatch (binary/x86/dispatch.h). What is not proven of the dispatch is checked
 * when it runs, by a "bounds check" that falls back on the original table. */
struct jump_table {
    struct x86_dispatch form;
    uint64_t address;        /* of its first entry */
    uint64_t base;           /* the value expected in the form's base register */
    uint64_t anchor;         /* the value that offsets are added to */
    address_vector targets;  /* one for each entry */
    uint8_t load_size;       /* the bytes of the instructions that load an entry */
    bool needs_index_check;  /* the index is not proven to be below the number of targets */
    bool needs_base_check;   /* the base register is not proven to hold `base` */
    bool needs_anchor_check; /* the anchor register is not proven to hold `anchor` */
};

/* An instruction inside a block that is not copied as it is: it has a RIP-relative operand that must be aimed at
 * `target` again, or it is alignment padding that a copy can drop. */
struct special_instruction {
    uint64_t address;
    uint64_t target;
    uint8_t size;
    uint8_t field_offset; /* of its RIP-relative operand; zero for alignment padding */
};

/* What a function does with r11, which guards and internal entries want as their scratch register.
 * rewrite/program/liveness.h has the reasoning. */
enum r11_use {
    R11_NAMED,     /* some instruction of the function names it */
    R11_PASSED_ON, /* none does, but it may hold something for the function's callers or callees */
    R11_UNUSED,    /* it holds nothing, at the entry or at any call */
};

struct graph {
    const struct function *function;
    VECTOR(struct block) blocks;
    VECTOR(struct edge) edges;
    VECTOR(struct jump_table) tables;
    VECTOR(struct special_instruction) specials;
    address_vector unmarked_landings; /* where its indirect jumps may land, beyond what the program's marks say */
    enum r11_use r11_use;
    bool has_labels; /* an indirect jump without a table may stay inside the function */
};

/* Where the copy that is made from a graph can be entered. Each further entry weakens the proofs about jump tables. */
enum graph_world {
    WORLD_CLOSED, /* only at its entries; an indirect jump that was not understood lands in the original */
    WORLD_OPEN,   /* also at each block where such a jump may land, which gets `is_open` */
};

/* Builds the graph of a function, which must be movable. Different threads may lift at once. */
void graph_lift(const struct program *program, const struct function *function, enum graph_world world,
                struct graph *graph);

/* As graph_lift in a closed world, with a further entry at each of the sorted addresses that lie in the function. */
void graph_lift_with_entries(const struct program *program, const struct function *function,
                             const address_vector *entries, struct graph *graph);

void graph_deinit(struct graph *graph);

/* The block that starts at `address`, or NO_INDEX. */
uint32_t graph_block_at(const struct graph *graph, uint64_t address);

/* The registers and flags that may be read after control goes to `address`; all of them if no block starts there. */
x86_state graph_live_at(const struct graph *graph, uint64_t address);

static inline struct edge *block_edges(const struct graph *graph, const struct block *block)
{
    return graph->edges.items + block->first_edge;
}

static inline uint64_t block_last_instruction(const struct block *block)
{
    return block->address + block->size - block->last_size;
}

static inline uint64_t block_last_byte(const struct block *block)
{
    return block->address + block->size - 1;
}

static inline bool jump_table_has_bounds_check(const struct jump_table *table)
{
    return table->needs_index_check || table->needs_base_check || table->needs_anchor_check;
}

/* Whether the block ends with an indirect jump that may go where none of its edges leads. */
static inline bool has_unresolved_jump(const struct graph *graph, const struct block *block)
{
    return block->flow == X86_INDIRECT_JUMP &&
           (block->table == NO_INDEX || jump_table_has_bounds_check(&graph->tables.items[block->table]));
}
