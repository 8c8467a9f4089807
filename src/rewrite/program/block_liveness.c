/* Computes liveness for the blocks of one graph, by backward dataflow. For what lies beyond the graph, it asks
 * rewrite/program/liveness.h. */
#include "base/memory.h"
#include "rewrite/program/lifter.h"
#include "rewrite/program/liveness.h"

/* What some code does to liveness: what it may read before writing it, and what it certainly replaces. */
struct effect {
    x86_state reads;
    x86_state overwrites;
};

static x86_state live_outside(const struct program *program, uint64_t address)
{
    struct flags_fate fate = flags_fate_at(program, address);
    return X86_ALL_REGISTERS | fate.read | fate.returned;
}

static x86_state live_at_end(const struct lifter *lifter, const struct block *block)
{
    const struct graph *graph = lifter->graph;
    x86_state live = 0;
    if (block->flow == X86_INDIRECT_JUMP && block->table == NO_INDEX)
        return X86_EVERYTHING;
    if (block->table != NO_INDEX && jump_table_has_bounds_check(&graph->tables.items[block->table]))
        live = X86_ALL_REGISTERS | lifter->flags_live_at_labels;
    for (const struct edge *edge = block_edges(graph, block); edge < block_edges(graph, block) + block->edge_count;
         edge++)
        live |= edge->block == NO_INDEX ? live_outside(lifter->program, edge->target)
                                        : graph->blocks.items[edge->block].live;
    return live;
}

static struct effect effect_of(const struct lifter *lifter, const struct x86_instruction *instruction)
{
    if (!x86_is_call(instruction->outline.flow))
        return (struct effect){instruction->reads, instruction->overwrites};
    struct flags_fate fate = flags_fate_of_call(lifter->program, &instruction->outline);
    return (struct effect){X86_ALL_REGISTERS | fate.read, X86_EVERYTHING & ~fate.returned};
}

static x86_state live_before(struct effect effect, x86_state live_after)
{
    return effect.reads | (live_after & ~effect.overwrites);
}

static struct effect effect_of_block(const struct lifter *lifter, const struct block *block, uint32_t first)
{
    struct effect total = {0};
    for (uint32_t i = block->instruction_count; i-- > 0;) {
        struct effect effect = effect_of(lifter, &lifter->instructions.items[first + i]);
        total = (struct effect){live_before(effect, total.reads), total.overwrites | effect.overwrites};
    }
    return total;
}

/* The registers that a probe may change where they are dead. The unwinder may need rbp at any moment. In a function
 * with an exception table, a fault may lead to a landing pad that needs the callee-saved ones. */
static x86_state borrowable_registers(const struct lifter *lifter)
{
    const struct fragment *fragment = function_first_fragment(lifter->program, lifter->graph->function);
    for (; fragment; fragment = fragment_next(lifter->program, fragment))
        if (fragment->unwind_entry && fragment->unwind_entry->fde.lsda)
            return X86_CALLER_SAVED;
    return X86_ALL_REGISTERS & ~x86_state_of(X86_RSP) & ~x86_state_of(X86_RBP);
}

/* Sets the block's `flags_free_at`, `register_free_at` and `free_register`. No probe may go inside a dispatch. */
static void find_free_places(const struct lifter *lifter, struct block *block, uint32_t first, x86_state borrowable)
{
    x86_state live = live_at_end(lifter, block);
    block->flags_free_at = block->register_free_at = NO_OFFSET;
    for (uint32_t i = block->instruction_count; i-- > 0;) {
        const struct x86_instruction *instruction = &lifter->instructions.items[first + i];
        uint64_t offset = instruction->outline.address - block->address;
        live = live_before(effect_of(lifter, instruction), live);
        if (offset >= NO_OFFSET || (offset && block->table != NO_INDEX))
            continue;
        if (!(live & X86_OTHER_FLAGS))
            block->flags_free_at = (uint16_t)offset;
        if (borrowable & ~live) {
            block->register_free_at = (uint16_t)offset;
            block->free_register = (uint8_t)__builtin_ctz(borrowable & ~live);
        }
    }
}

static enum r11_use find_r11_use(const struct lifter *lifter)
{
    const struct fragment *first = function_first_fragment(lifter->program, lifter->graph->function);
    x86_state named = 0;
    x86_state changed = 0;
    x86_state saved = 0;
    vector_for_each (instruction, &lifter->instructions) {
        bool is_opaque = instruction->reads == X86_EVERYTHING;
        named |= is_opaque ? x86_state_of(instruction->destination.base) | x86_state_of(instruction->destination.index)
                           : instruction->reads | instruction->writes;
        changed |= is_opaque ? 0 : instruction->writes;
        saved |= x86_pushed(instruction);
    }
    /* rax and rdx may hold the result under any convention. */
    x86_state scratch = X86_CALLER_SAVED & ~x86_state_of(X86_RAX) & ~x86_state_of(X86_RDX);
    if (named & x86_state_of(X86_R11))
        return R11_NAMED;
    return first->saves_callee_saved && (changed & scratch & ~saved) ? R11_UNUSED : R11_PASSED_ON;
}

void find_liveness(const struct lifter *lifter, const uint32_t *first_instructions)
{
    struct block *blocks = lifter->graph->blocks.items;
    size_t count = lifter->graph->blocks.count;
    struct effect *effects = allocate(count, sizeof *effects);
    for (size_t i = 0; i < count; i++)
        effects[i] = effect_of_block(lifter, &blocks[i], first_instructions[i]);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = count; i-- > 0;) {
            bool decides_alone = effects[i].overwrites == X86_EVERYTHING;
            x86_state live = live_before(effects[i], decides_alone ? 0 : live_at_end(lifter, &blocks[i]));
            changed |= live != blocks[i].live;
            blocks[i].live = live;
        }
    }
    free(effects);
    lifter->graph->r11_use = find_r11_use(lifter);
    x86_state borrowable = borrowable_registers(lifter);
    for (size_t i = 0; i < count; i++)
        find_free_places(lifter, &blocks[i], first_instructions[i], borrowable);
}
