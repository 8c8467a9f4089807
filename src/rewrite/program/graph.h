/* The control-flow graph of one function. Calls end blocks. Blocks are sorted by address, and two overlap only
 * where a jump lands inside an instruction, as over a `lock` prefix. */
#pragma once

#include "binary/x86/dispatch.h"
#include "rewrite/program/program.h"

#define NO_OFFSET UINT16_MAX

struct edge {
    uint64_t target;
    uint64_t count; /* from a profile */
    uint32_t block; /* NO_INDEX if the target is no block of this function */
};

/* A block's edges are: the target of a jump or branch, then the next instruction if it may run; or the distinct
 * targets of a jump table. */
struct block {
    uint64_t address;
    uint64_t count;  /* from a profile */
    uint64_t target; /* of the last instruction's relative field */
    uint32_t size;
    uint32_t instruction_count;
    uint32_t first_edge;
    uint32_t edge_count;
    uint32_t table; /* NO_INDEX unless the block is a dispatch, from its load to its jump */
    x86_state live; /* at its start */

    /* The first offsets at which a probe may change X86_OTHER_FLAGS, or `free_register`; or NO_OFFSET. */
    uint16_t flags_free_at;
    uint16_t register_free_at;
    uint8_t free_register;

    uint8_t flow; /* these describe the last instruction */
    uint8_t condition;
    uint8_t last_size;
    uint8_t field_offset;

    bool is_entry;     /* other functions, or the unwinder, come in here */
    bool is_called;    /* an entry that old code may come to in other ways than by a direct jump */
    bool is_open;      /* an indirect jump that was not understood may land here */
    bool calls_import; /* through the PLT or the GOT */
};

/* What is not proven about a dispatch has to be checked when it runs. */
struct jump_table {
    struct x86_dispatch form;
    uint64_t address;
    uint64_t base; /* the values of the form's registers */
    uint64_t anchor;
    address_vector targets;
    uint8_t load_size; /* in bytes */
    bool needs_bound_check;
    bool needs_base_check;
    bool needs_anchor_check;
};

/* An instruction inside a block that cannot, or need not, be copied as it is. */
struct special_instruction {
    uint64_t address;
    uint64_t target;
    uint8_t size;
    uint8_t field_offset; /* of its RIP-relative operand; zero for alignment padding */
};

/* Guards and side doors want r11 as their scratch register. rewrite/program/liveness.h has the reasoning. */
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

enum graph_world {
    WORLD_CLOSED, /* the copy will be entered only at its entries */
    WORLD_OPEN,   /* and at open blocks too */
};

/* The function must be movable. Different functions may be lifted at once. */
void graph_lift(const struct program *program, const struct function *function, enum graph_world world,
                struct graph *graph);

/* As graph_lift in a closed world, with a further entry at each of the sorted addresses that lie in the function. */
void graph_lift_with_entries(const struct program *program, const struct function *function,
                             const address_vector *entries, struct graph *graph);

void graph_deinit(struct graph *graph);

/* The block that starts at `address`, or NO_INDEX. */
uint32_t graph_block_at(const struct graph *graph, uint64_t address);

/* What may be read after control goes to `address`. */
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
    return table->needs_bound_check || table->needs_base_check || table->needs_anchor_check;
}

static inline bool has_unresolved_jump(const struct graph *graph, const struct block *block)
{
    return block->flow == X86_INDIRECT_JUMP &&
           (block->table == NO_INDEX || jump_table_has_bounds_check(&graph->tables.items[block->table]));
}
