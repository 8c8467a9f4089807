#include "rewrite/plan/imports.h"

#include "binary/x86/sequences.h"
#include "rewrite/program/liveness.h"

enum {
    VECTOR_ARGUMENTS = 8
};

void imports_add_entry(struct imports *imports, const struct relocation *slot)
{
    const struct program *program = imports->program;
    const struct function *function = program_function_at(program, slot->target);
    const struct symbol *symbol = program_symbol_at(program, slot->target);
    uint64_t known;
    if (function && function->address == slot->target && symbol && symbol->type == STT_FUNC &&
        !map_find(&imports->slots, slot->target, &known) && !flags_fate_at(program, slot->target).read)
        *map_at(&imports->slots, slot->target) = slot->address;
}

void imports_deinit(struct imports *imports)
{
    map_deinit(&imports->slots);
}

/* A slot that is not bound yet leads to the lazy binder, which may want the index that the stub passes. */
static void append_branch_through(const struct program *program, struct plan_function *function, uint32_t block,
                                  struct item branch)
{
    uint64_t index;
    if (map_find(&program->stub_indices, branch.transfer.got_slot, &index))
        plan_append(function, block,
                    (struct item){.kind = ITEM_SET_INTEGER, .origin = branch.origin, .constant = {X86_R11, index}});
    plan_append(function, block, branch);
}

static uint32_t add_jump_through(const struct program *program, struct plan_function *function, uint64_t slot,
                                 uint64_t origin, uint64_t count, uint32_t rank)
{
    uint32_t block = plan_add_block(function, (struct plan_edge){.count = count}, origin, rank);
    function->blocks.items[block].exit = EXIT_NONE;
    append_branch_through(program, function, block,
                          (struct item){.kind = ITEM_JUMP_GOT_SLOT, .origin = origin, .transfer.got_slot = slot});
    return block;
}

/* A register that the function overwrites unread is no argument, and no caller expects it back. */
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
    uint64_t slot;
    if (!map_find(&imports->slots, address, &slot))
        return;
    uint32_t entry = plan_entry_at(function, address)->block;
    uint32_t interposed = add_jump_through(imports->program, function, slot, address, 0, RANK_LAST);
    uint32_t door = plan_add_block(function, (struct plan_edge){.count = count}, address,
                                   function->blocks.items[entry].rank / RANK_STEP * RANK_STEP + RANK_INTERNAL_ENTRY);
    enum x86_scratch scratch = scratch_at_entry(graph);
    /* An interposer with variable arguments reads al, as an upper bound on the vector registers that hold some. */
    if (scratch == X86_SCRATCH_RAX)
        plan_prepend(
            function, interposed,
            (struct item){.kind = ITEM_SET_INTEGER, .origin = address, .constant = {X86_RAX, VECTOR_ARGUMENTS}});
    plan_append(function, door,
                (struct item){
                    .kind = ITEM_COMPARE_GOT_SLOT, .origin = address, .guard = {.scratch = scratch, .got_slot = slot}});
    plan_branch(function, door, X86_NOT_EQUAL, (struct plan_edge){.target = target_block(interposed)},
                target_block(entry));
    plan_add_entry(function, internal_entry(function->function, IMPORT_ENTRY), door);
}

/* The side door for a branch through the slot, or zero. A door changes the flags, so it serves only where those are
 * dead at `address`, which is the branch or its target. */
static uint64_t door_of(const struct imports *imports, const struct relocation *slot,
                        const struct plan_function *caller, uint64_t address)
{
    uint64_t chosen;
    bool has_door = slot->target && map_find(&imports->slots, slot->target, &chosen) && chosen == slot->address;
    return has_door && !flags_live_at(imports->program, caller->function, address)
               ? internal_entry(program_function_at(imports->program, slot->target), IMPORT_ENTRY)
               : 0;
}

static void bypass_last(const struct imports *imports, struct plan_function *function, uint32_t index)
{
    struct plan_block *block = &function->blocks.items[index];
    const struct relocation *slot = program_import_of_branch_at(imports->program, block->exit_origin);
    uint64_t door = slot ? door_of(imports, slot, function, block->exit_origin) : 0;
    struct item call = {.kind = ITEM_CALL_ENTRY, .origin = block->exit_origin, .transfer.entry = door};
    if (door && block->flow == X86_INDIRECT_JUMP) {
        block->exit = EXIT_GOTO;
        block->next = (struct plan_edge){target_address(door), block->count};
        plan_replace_last(function, index, NULL);
    } else if (door) {
        plan_replace_last(function, index, &call);
    } else if (slot && block->flow == X86_CALL) {
        call.kind = ITEM_CALL_GOT_SLOT;
        call.transfer.got_slot = slot->address;
        plan_replace_last(function, index, NULL);
        append_branch_through(imports->program, function, index, call);
    }
}

static void bypass_way(const struct imports *imports, struct plan_function *function, uint32_t index, uint32_t number)
{
    const struct plan_block block = function->blocks.items[index];
    struct plan_edge way = *plan_edge_at(&block, number);
    const struct relocation *slot =
        block_of_target(way.target) == NO_INDEX ? program_import_of_stub(imports->program, way.target.bits) : NULL;
    if (!slot)
        return;
    uint64_t door = door_of(imports, slot, function, way.target.bits);
    if (door)
        way.target = target_address(door);
    else if (block.exit == EXIT_GOTO)
        way.target = target_block(
            add_jump_through(imports->program, function, slot->address, block.exit_origin, way.count, block.rank));
    *plan_edge_at(&function->blocks.items[index], number) = way;
}

void bypass_linkage_table(const struct imports *imports, struct plan_function *function)
{
    for (uint32_t i = 0, count = (uint32_t)function->blocks.count; i < count; i++) {
        uint8_t flow = function->blocks.items[i].flow;
        for (uint32_t way = 0; way < plan_edge_count(&function->blocks.items[i]); way++)
            bypass_way(imports, function, i, way);
        if (x86_is_call(flow) || flow == X86_INDIRECT_JUMP)
            bypass_last(imports, function, i);
    }
}
