/* Adds import entries, and redirects branches that went through the PLT. imports.h shows the code for both. */
#include "rewrite/plan/imports.h"

#include "binary/x86/sequences.h"
#include "rewrite/program/liveness.h"

enum {
    VECTOR_ARGUMENTS = 8
};

void imports_add_entry(struct imports *imports, const struct relocation *got_slot)
{
    const struct program *program = imports->program;
    const struct function *function = program_function_at(program, got_slot->target);
    const struct symbol *symbol = program_symbol_at(program, got_slot->target);
    uint64_t known;
    if (function && function->address == got_slot->target && symbol && symbol->type == STT_FUNC &&
        !map_find(&imports->got_slots, got_slot->target, &known) && !flags_fate_at(program, got_slot->target).read)
        *map_at(&imports->got_slots, got_slot->target) = got_slot->address;
}

void imports_deinit(struct imports *imports)
{
    map_deinit(&imports->got_slots);
}

/* Appends a call or a jump through a GOT slot. A GOT slot that is not bound yet leads to the lazy binder, and in a
 * file from mold that expects the index which the PLT stub would have passed:
 *
 *     mov   $index, %r11d        only if the stub does so
 *     call  *got_slot(%rip)
 */
static void append_branch_through(const struct program *program, struct plan_function *function, uint32_t block,
                                  struct item branch)
{
    uint64_t index;
    if (map_find(&program->stub_indices, branch.transfer.got_slot, &index))
        plan_append(function, block,
                    (struct item){.kind = ITEM_SET_INTEGER, .origin = branch.origin, .constant = {X86_R11, index}});
    plan_append(function, block, branch);
}

uint32_t add_jump_through(const struct program *program, struct plan_function *function, uint64_t got_slot,
                          uint64_t origin, uint64_t count, uint32_t rank)
{
    uint32_t block = plan_add_block(function, (struct plan_edge){.count = count}, origin, rank);
    function->blocks.items[block].exit = EXIT_NONE;
    append_branch_through(program, function, block,
                          (struct item){.kind = ITEM_JUMP_GOT_SLOT, .origin = origin, .transfer.got_slot = got_slot});
    return block;
}

/* Chooses the register for an import entry's guard. One that the function overwrites without reading it holds no
 * argument, and no caller expects it back. */
static enum x86_scratch scratch_at_entry(const struct graph *graph)
{
    x86_state live = graph_live_at(graph, graph->function->address);
    if (graph->r11_use == R11_UNUSED || !(live & x86_state_of(X86_GUARD_REGISTER)))
        return X86_SCRATCH_FREE;
    return live & x86_state_of(X86_RAX) ? X86_SCRATCH_SPILLED : X86_SCRATCH_RAX;
}

void add_import_entry(const struct imports *imports, const struct graph *graph, uint64_t count,
                      struct plan_function *function)
{
    uint64_t address = function->function->address;
    uint64_t got_slot;
    if (!map_find(&imports->got_slots, address, &got_slot))
        return;
    uint32_t entry = plan_entry_at(function, address)->block;
    uint32_t interposed = add_jump_through(imports->program, function, got_slot, address, 0, RANK_LAST);
    uint32_t import_entry =
        plan_add_block(function, (struct plan_edge){.count = count}, address,
                       function->blocks.items[entry].rank / RANK_STEP * RANK_STEP + RANK_INTERNAL_ENTRY);
    enum x86_scratch scratch = scratch_at_entry(graph);
    /* The guard has overwritten rax. An interposer with variable arguments reads al as an upper bound on the vector
     * registers that hold some, so it gets the highest bound. */
    if (scratch == X86_SCRATCH_RAX)
        plan_prepend(
            function, interposed,
            (struct item){.kind = ITEM_SET_INTEGER, .origin = address, .constant = {X86_RAX, VECTOR_ARGUMENTS}});
    plan_append(function, import_entry,
                (struct item){.kind = ITEM_COMPARE_GOT_SLOT,
                              .origin = address,
                              .guard = {.scratch = scratch, .got_slot = got_slot}});
    plan_branch(function, import_entry, X86_NOT_EQUAL, (struct plan_edge){.target = target_block(interposed)},
                target_block(entry));
    plan_add_entry(function, internal_entry(function->function, IMPORT_ENTRY), import_entry);
}

/* The made-up address of the import entry that a branch through this GOT slot may use, or zero. Its guard changes
 * the flags, so they must be dead at `address`, which is the branch or its target. */
static uint64_t import_entry_for(const struct imports *imports, const struct relocation *got_slot,
                                 const struct plan_function *caller, uint64_t address)
{
    uint64_t chosen;
    bool has_entry =
        got_slot->target && map_find(&imports->got_slots, got_slot->target, &chosen) && chosen == got_slot->address;
    return has_entry && !flags_live_at(imports->program, caller->function, address)
               ? internal_entry(program_function_at(imports->program, got_slot->target), IMPORT_ENTRY)
               : 0;
}

/* Redirects the call or the indirect jump that ends the block. */
static void bypass_last(const struct imports *imports, struct plan_function *function, uint32_t index)
{
    struct plan_block *block = &function->blocks.items[index];
    const struct relocation *got_slot = program_import_of_branch_at(imports->program, block->exit_origin);
    uint64_t import_entry = got_slot ? import_entry_for(imports, got_slot, function, block->exit_origin) : 0;
    struct item call = {.kind = ITEM_CALL_ENTRY, .origin = block->exit_origin, .transfer.entry = import_entry};
    if (import_entry && block->flow == X86_INDIRECT_JUMP) {
        block->exit = EXIT_GOTO;
        block->next = (struct plan_edge){target_address(import_entry), block->count};
        plan_replace_last(function, index, NULL);
    } else if (import_entry) {
        plan_replace_last(function, index, &call);
    } else if (got_slot && block->flow == X86_CALL) {
        call.kind = ITEM_CALL_GOT_SLOT;
        call.transfer.got_slot = got_slot->address;
        plan_replace_last(function, index, NULL);
        append_branch_through(imports->program, function, index, call);
    }
}

/* Redirects the block's edge with this number, if it is a direct tail call of a PLT stub. */
static void bypass_edge(const struct imports *imports, struct plan_function *function, uint32_t index, uint32_t number)
{
    const struct plan_block block = function->blocks.items[index];
    struct plan_edge edge = *plan_edge_at(&block, number);
    const struct relocation *got_slot =
        block_of_target(edge.target) == NO_INDEX ? program_import_of_stub(imports->program, edge.target.bits) : NULL;
    if (!got_slot)
        return;
    uint64_t import_entry = import_entry_for(imports, got_slot, function, edge.target.bits);
    if (import_entry)
        edge.target = target_address(import_entry);
    else if (block.exit == EXIT_GOTO)
        edge.target = target_block(
            add_jump_through(imports->program, function, got_slot->address, block.exit_origin, edge.count, block.rank));
    *plan_edge_at(&function->blocks.items[index], number) = edge;
}

void bypass_linkage_table(const struct imports *imports, struct plan_function *function)
{
    for (uint32_t i = 0, count = (uint32_t)function->blocks.count; i < count; i++) {
        uint8_t flow = function->blocks.items[i].flow;
        for (uint32_t edge = 0; edge < plan_edge_count(&function->blocks.items[i]); edge++)
            bypass_edge(imports, function, i, edge);
        if (x86_is_call(flow) || flow == X86_INDIRECT_JUMP)
            bypass_last(imports, function, i);
    }
}
