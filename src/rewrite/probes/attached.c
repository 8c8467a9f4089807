/* Leaves a copy's calls in the original code, and adds the entries that lead back from there. Its header says why. */
#include "rewrite/probes/attached.h"

#include "binary/x86/assemble.h"
#include "rewrite/probes/gates.h"

struct adapter {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    bool adds_gates;
};

/* Asks for a patch at `address` that leads to `target`, unless there is one already or the target is outside the
 * copy. */
static void add_patched_entry(const struct adapter *adapter, uint64_t address, struct target target)
{
    const struct plan_entry *known = plan_entry_at(adapter->function, address);
    if ((known && known->patch_block != NO_INDEX) || block_of_target(target) == NO_INDEX)
        return;
    uint32_t block = adapter->adds_gates ? add_gate(adapter->graph, adapter->function, target, address, RANK_LAST)
                                         : block_of_target(target);
    plan_add_entry(adapter->function, address, block);
    plan_entry_at(adapter->function, address)->patch_block = block;
}

static bool stays_in_place(const struct block *block)
{
    return x86_is_call(block->flow) || block->flow == X86_SYSTEM_CALL;
}

/* Whether an entry lies so close before the call that its patch needs the call's own bytes. */
static bool will_be_under_patch(const struct adapter *adapter, uint64_t call)
{
    const uint64_t endbranch_size = 4;
    for (uint64_t before = 0; before < X86_JUMP_SIZE + endbranch_size; before++) {
        const struct plan_entry *entry = plan_entry_at(adapter->function, call - before);
        struct x86_outline first;
        if (entry && entry->patch_block != NO_INDEX &&
            (before < X86_JUMP_SIZE ||
             (x86_decode_outline(program_code_at(adapter->program, entry->address), entry->address, &first) &&
              (first.traits & X86_IS_ENDBRANCH))))
            return true;
    }
    return false;
}

/* Replaces the call that ends the block by a jump to the original call, and keeps patches off that. A direct call
 * that a patch will cover is imitated instead, at the cost of a mispredicted return:
 *
 *     push  %rax
 *     lea   old_return_address(%rip), %rax
 *     xchg  %rax, (%rsp)
 *     jmp   callee
 *
 * So is a call through the GOT that was sent to an import's thunk, which the original instruction would pass by. */
static void hand_over_call(const struct adapter *adapter, uint32_t index)
{
    const struct block *source = &adapter->graph->blocks.items[index];
    uint64_t call = block_last_instruction(source);
    bool is_imitated = source->flow == X86_CALL && will_be_under_patch(adapter, call);
    const struct item *last = plan_item(adapter->function, adapter->function->blocks.items[index].last_item);
    uint64_t thunk = source->flow == X86_INDIRECT_CALL && last->kind == ITEM_CALL_ENTRY ? last->transfer.entry : 0;
    uint64_t callee = is_imitated ? source->target : thunk;
    struct item push = {
        .kind = ITEM_PUSH_ADDRESS, .origin = call, .transfer.return_address = source->address + source->size};
    plan_replace_last(adapter->function, index, callee ? &push : NULL);
    adapter->function->blocks.items[index].next.target = target_address(callee ? callee : call | TARGET_IS_ORIGINAL);
    for (uint64_t offset = 0; !is_imitated && offset < source->last_size; offset++)
        vector_push(&adapter->function->added_marks, (struct added_mark){call + offset, MARK_READ});
    vector_push(&adapter->function->added_marks, (struct added_mark){push.transfer.return_address, MARK_SUSPECT});
}

/* Adds an entry at the head of each loop, since a thread may be in a loop already and never call anything. Every
 * kind of recording has these entries, so that the patches of all kinds cover the same calls. A thread that lingers
 * in the copy of an earlier attachment then still finds the original calls that it jumps to. */
static void add_loop_entries(const struct adapter *adapter)
{
    vector_for_each (block, &adapter->graph->blocks) {
        const struct edge *edge =
            block->flow == X86_JUMP || block->flow == X86_BRANCH ? block_edges(adapter->graph, block) : NULL;
        if (edge && edge->block != NO_INDEX && edge->target <= block->address)
            add_patched_entry(adapter, edge->target, target_block(edge->block));
    }
}

void leave_calls_in_place(const struct program *program, const struct graph *graph, bool adds_gates,
                          struct plan_function *function)
{
    const struct adapter adapter = {program, graph, function, adds_gates};
    address_vector pads = function_landing_pads(program, graph->function);
    vector_for_each (pad, &pads) {
        const struct plan_entry *entry = plan_entry_at(function, *pad);
        if (entry)
            add_patched_entry(&adapter, *pad, target_block(entry->block));
    }
    vector_deinit(&pads);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        if (stays_in_place(block))
            add_patched_entry(&adapter, block->address + block->size, function->blocks.items[i].next.target);
    }
    add_loop_entries(&adapter);
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (stays_in_place(&graph->blocks.items[i]))
            hand_over_call(&adapter, i);
}
