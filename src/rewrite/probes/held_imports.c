/* Finds the loads of traced imports' addresses, and guards each branch through a register for the likeliest of them. A
 * guard holds only if the register has the import's address, so a wrong guess changes nothing. */
#include "rewrite/probes/held_imports.h"

#include "binary/x86/assemble.h"
#include "rewrite/program/liveness.h"

enum {
    MAX_GUARDS = 8 /* for one branch */
};

/* An instruction that loads an import's GOT slot into a register. */
struct load {
    uint64_t remoteness; /* from the branch that is being guarded; the sort key */
    uint64_t address;
    uint64_t got_slot;
    uint8_t reg;
};

struct guarder {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    VECTOR(struct load) loads;
};

static void find_loads(const struct call_survey *survey, struct guarder *guarder)
{
    const struct program *program = guarder->program;
    vector_for_each (special, &guarder->graph->specials) {
        struct x86_instruction load;
        if (special->field_offset &&
            call_survey_import(survey, relocation_at(&program->relocations, special->target)) &&
            x86_decode(program_code_at(program, special->address), special->address, &load) &&
            load.operation == X86_MOVE && load.destination.kind == X86_OPERAND_REGISTER)
            vector_push(&guarder->loads, (struct load){0, special->address, special->target, load.destination.base});
    }
}

/* Puts the loads into the branch's own register first, and among equals the nearest one before the branch. Two imports
 * may have one address, as memcpy and memmove do, and the call then goes by the name of the first. */
static void sort_loads(struct guarder *guarder, uint64_t branch, uint8_t reg)
{
    vector_for_each (load, &guarder->loads)
        load->remoteness = (uint64_t)(load->reg != reg) << 32 | (uint32_t)(branch - load->address);
    vector_sort_by_key(&guarder->loads);
}

/* Adds a block that does what the branch at the end of `source` does, but goes to the thunk. */
static struct target add_branch_to_thunk(const struct guarder *guarder, const struct block *source, uint32_t unguarded,
                                         uint64_t got_slot)
{
    struct plan_function *function = guarder->function;
    uint64_t branch = block_last_instruction(source);
    if (!x86_is_call(source->flow))
        return target_address(got_slot);
    struct plan_edge next = function->blocks.items[unguarded].next;
    struct item call = {.kind = ITEM_CALL_ENTRY, .origin = branch, .transfer.entry = got_slot};
    if (function->blocks.items[unguarded].flow == X86_NEXT) { /* attached: the return address is the original's */
        next.target = target_address(got_slot);
        call = (struct item){
            .kind = ITEM_PUSH_ADDRESS, .origin = branch, .transfer.return_address = source->address + source->size};
    }
    uint32_t block = plan_add_block(function, next, branch, RANK_LAST);
    plan_append(function, block, call);
    return target_block(block);
}

/* Gives the block's last instruction, or the jump that stands for it when attaching, a block of its own. */
static uint32_t split_off_branch(struct plan_function *function, uint32_t index)
{
    const struct plan_block block = function->blocks.items[index];
    return block.flow == X86_NEXT ? plan_add_block(function, block.next, block.exit_origin, block.rank)
                                  : plan_split_last(function, index);
}

static void guard_branch(struct guarder *guarder, uint32_t index, uint8_t reg)
{
    struct plan_function *function = guarder->function;
    const struct block *source = &guarder->graph->blocks.items[index];
    uint64_t branch = block_last_instruction(source);
    uint32_t unguarded = split_off_branch(function, index);
    struct map guarded = {0};
    uint32_t guard = NO_INDEX;
    sort_loads(guarder, branch, reg);
    vector_for_each (load, &guarder->loads) {
        if (guarded.count == MAX_GUARDS || (*map_at(&guarded, load->got_slot))++)
            continue;
        uint32_t previous = guard;
        guard = previous == NO_INDEX ? index : plan_add_block(function, (struct plan_edge){0}, branch, RANK_LAST);
        if (previous != NO_INDEX)
            function->blocks.items[previous].next.target = target_block(guard);
        plan_append(function, guard,
                    (struct item){.kind = ITEM_COMPARE_IMPORT, .origin = branch, .constant = {reg, load->got_slot}});
        struct plan_edge taken = {.target = add_branch_to_thunk(guarder, source, unguarded, load->got_slot)};
        plan_branch(function, guard, X86_EQUAL, taken, target_block(unguarded));
    }
    map_deinit(&guarded);
}

void guard_held_imports(const struct call_survey *survey, const struct graph *graph, struct plan_function *function)
{
    const struct program *program = survey->program;
    struct guarder guarder = {program, graph, function};
    if (survey->imports.count)
        find_loads(survey, &guarder);
    for (uint32_t i = 0; guarder.loads.count && i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        uint64_t last = block_last_instruction(block);
        struct x86_instruction branch;
        if ((block->flow == X86_INDIRECT_CALL || (block->flow == X86_INDIRECT_JUMP && block->table == NO_INDEX)) &&
            x86_decode(program_code_at(program, last), last, &branch) &&
            branch.destination.kind == X86_OPERAND_REGISTER && !flags_live_at(program, graph->function, last))
            guard_branch(&guarder, i, branch.destination.base);
    }
    vector_deinit(&guarder.loads);
}
