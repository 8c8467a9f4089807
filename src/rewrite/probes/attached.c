/* Leaves a copy's calls in the original code, and adds the entries that lead back from there. Its header says why. */
#include "rewrite/probes/attached.h"

#include "binary/x86/assemble.h"
#include "rewrite/probes/gates.h"

struct adapter {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    bool adds_gates;
    const struct call_survey *survey;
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

static struct item push_of_return_address(const struct block *call)
{
    return (struct item){.kind = ITEM_PUSH_ADDRESS,
                         .origin = block_last_instruction(call),
                         .transfer.return_address = call->address + call->size};
}

/* The made-up address of the thunk of the import that the block's last instruction reaches through the GOT, or zero. */
static uint64_t thunk_for(const struct adapter *adapter, const struct block *block)
{
    if (block->flow != X86_INDIRECT_CALL && block->flow != X86_INDIRECT_JUMP)
        return 0;
    const struct traced_import *import = call_survey_import(
        adapter->survey, program_import_of_branch_at(adapter->program, block_last_instruction(block)));
    return import ? import->function.address : 0;
}

/* Whether a push and a jump do what the block's call does. An operand in memory might fault or depend on rsp, unless it
 * is a GOT slot. */
static bool can_imitate(const struct program *program, const struct block *block)
{
    uint64_t address = block_last_instruction(block);
    struct x86_instruction call;
    if (block->flow != X86_INDIRECT_CALL)
        return block->flow == X86_CALL;
    return program_import_of_branch_at(program, address) ||
           (x86_decode(program_code_at(program, address), address, &call) &&
            call.destination.kind == X86_OPERAND_REGISTER && call.destination.base != X86_RSP);
}

/* Replaces the call that ends the block by this, at the cost of a mispredicted return:
 *
 *     push  %rax
 *     lea   old_return_address(%rip), %rax
 *     xchg  %rax, (%rsp)
 *     jmp   callee
 *
 * With no `callee`, the jump has the call's operand. It gets a block of its own, so that guards can go before both. */
static void imitate_call(const struct adapter *adapter, uint32_t index, uint64_t callee)
{
    struct plan_function *function = adapter->function;
    const struct item push = push_of_return_address(&adapter->graph->blocks.items[index]);
    struct target next = target_address(callee);
    plan_replace_last(function, index, callee ? &push : NULL);
    if (!callee) {
        uint32_t block = plan_add_block(function, (struct plan_edge){0}, push.origin, RANK_LAST);
        function->blocks.items[block].exit = EXIT_NONE;
        plan_append(function, block, push);
        plan_append(function, block, (struct item){.kind = ITEM_CALL_AS_JUMP, .origin = push.origin});
        next = target_block(block);
    }
    function->blocks.items[index].next.target = next;
}

static void add_marks(const struct adapter *adapter, uint64_t start, uint64_t size, uint8_t marks)
{
    for (uint64_t address = start; address < start + size; address++)
        vector_push(&adapter->function->added_marks, (struct added_mark){address, marks});
}

/* Replaces the call that ends the block by a jump to the original call, and keeps patches off that. A call that a
 * patch will cover is imitated instead. So is one through the GOT that was sent to an import's thunk; a patch may start
 * at that, but not reach into it. */
static void hand_over_call(const struct adapter *adapter, uint32_t index)
{
    const struct block *source = &adapter->graph->blocks.items[index];
    uint64_t call = block_last_instruction(source);
    uint64_t thunk = thunk_for(adapter, source);
    add_marks(adapter, source->address + source->size, 1, MARK_SUSPECT);
    if (will_be_under_patch(adapter, call) && can_imitate(adapter->program, source)) {
        imitate_call(adapter, index, source->flow == X86_CALL ? source->target : thunk);
    } else if (thunk) {
        imitate_call(adapter, index, thunk);
        add_marks(adapter, call, 1, MARK_SUSPECT);
    } else {
        plan_replace_last(adapter->function, index, NULL);
        adapter->function->blocks.items[index].next.target = target_address(call | TARGET_IS_ORIGINAL);
        add_marks(adapter, call, source->last_size, MARK_READ);
    }
}

/* Adds an entry at each branch through the GOT to a traced import, which no other patch will cover. So the import is
 * seen even while its caller runs in the original. */
static void add_import_entries(const struct adapter *adapter)
{
    vector_for_each (block, &adapter->graph->blocks) {
        uint64_t branch = block_last_instruction(block);
        uint64_t thunk = thunk_for(adapter, block);
        if (!thunk || plan_entry_at(adapter->function, branch) ||
            (will_be_under_patch(adapter, branch) && !(program_marks(adapter->program, branch) & MARK_LANDING)))
            continue;
        uint32_t entry =
            plan_add_block(adapter->function, (struct plan_edge){.target = target_address(thunk)}, branch, RANK_LAST);
        if (x86_is_call(block->flow))
            plan_append(adapter->function, entry, push_of_return_address(block));
        add_patched_entry(adapter, branch, target_block(entry));
    }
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

void leave_calls_in_place(const struct program *program, const struct graph *graph, const struct call_survey *survey,
                          bool adds_gates, struct plan_function *function)
{
    const struct adapter adapter = {program, graph, function, adds_gates, survey};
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
    add_import_entries(&adapter);
}
