/* Adds the gates that gates.h describes, each in a block of its own. */
#include "rewrite/probes/gates.h"

void insert_keeping_flags(struct plan_function *function, uint32_t block, struct item item, x86_state live)
{
    x86_state changed = item_info(&item)->changed_flags;
    if (changed & live)
        plan_insert(function, block, (struct item){.kind = ITEM_SAVE_FLAGS, .origin = item.origin});
    plan_insert(function, block, item);
    if (changed & live)
        plan_insert(function, block, (struct item){.kind = ITEM_RESTORE_FLAGS, .origin = item.origin});
}

uint32_t add_gate(const struct graph *graph, struct plan_function *function, struct target next, uint64_t address,
                  uint32_t rank)
{
    uint32_t gate = plan_add_block(function, (struct plan_edge){.target = next}, address, rank);
    x86_state live = graph_live_at(graph, address);
    if (rank == RANK_LAST || (live & X86_FLAGS)) {
        insert_keeping_flags(function, gate, (struct item){.kind = ITEM_GATE, .origin = address}, live);
        return gate;
    }
    uint32_t start = plan_add_block(function, (struct plan_edge){.target = next}, address, RANK_LAST);
    plan_append(function, start, (struct item){.kind = ITEM_START_RUNTIME, .origin = address});
    plan_append(function, gate, (struct item){.kind = ITEM_TEST_GATE, .origin = address});
    plan_branch(function, gate, X86_EQUAL, (struct plan_edge){.target = target_block(start)}, next);
    return gate;
}

/* Whether the block ends with a system call, or with a call to another file. An import that the file defines itself
 * is nearly always bound to that definition, which has its own gates. */
static bool may_fork(const struct program *program, const struct block *block)
{
    if (!block->calls_import)
        return block->flow == X86_SYSTEM_CALL;
    return !program_import_of_branch_at(program, block_last_instruction(block))->target;
}

uint32_t add_fork_gate(const struct program *program, const struct graph *graph, uint32_t block,
                       struct plan_function *function)
{
    const struct block *source = &graph->blocks.items[block];
    if (!may_fork(program, source) || block_edges(graph, source)->block == NO_INDEX)
        return block;
    uint32_t gate = add_gate(graph, function, function->blocks.items[block].next.target, source->address + source->size,
                             rank_of(block, RANK_AFTER));
    function->blocks.items[block].next.target = target_block(gate);
    return gate;
}

void add_entry_gates(const struct graph *graph, struct plan_function *function)
{
    vector_for_each (entry, &function->entries)
        if (entry->patch_block != NO_INDEX)
            entry->patch_block = add_gate(graph, function, target_block(entry->block), entry->address,
                                          rank_of(graph_block_at(graph, entry->address), RANK_GATE));
}
