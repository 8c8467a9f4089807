/* A function that holds the address of one of its labels can compute any other from it, with a table of
 * differences that nothing marks as such. If it also has a jump that was not understood, that jump may land on any
 * instruction where the frame is as it is at the jump. */
#include "program/lifter.h"

enum {
    MAX_FLAG_DISTANCE = 64
};

static bool same_frame(const struct cfi_row *a, const struct cfi_row *b)
{
    return a->cfa_register == b->cfa_register && a->cfa_offset == b->cfa_offset;
}

static bool is_table_target(const struct lifter *lifter, uint32_t index)
{
    for (uint32_t arrow = lifter->nodes[index].first_arrow; arrow != NO_INDEX; arrow = lifter->arrows.items[arrow].next)
        if (lifter->nodes[lifter->arrows.items[arrow].source].table != NO_INDEX)
            return true;
    return false;
}

static bool jumps_to_sum(const struct lifter *lifter, uint32_t jump)
{
    const struct x86_instruction *instructions = lifter->instructions.items;
    for (uint32_t i = jump; instructions[jump].destination.kind == X86_OPERAND_REGISTER && lifter_falls_into(lifter, i);
         i--)
        if (instructions[i - 1].writes & x86_state_of(instructions[jump].destination.base))
            return instructions[i - 1].operation != X86_MOVE;
    return false;
}

static bool takes_address(const struct lifter *lifter, uint64_t address)
{
    vector_for_each (instruction, &lifter->instructions) {
        const struct x86_outline *outline = &instruction->outline;
        if (outline->traits & X86_TAKES_ADDRESS ? outline->target == address : outline->constant == address)
            return true;
    }
    return false;
}

/* Many functions have their entry's address taken, as callbacks. That counts only beside a jump to a sum, or where the
 * function takes it itself and has a jump with no table. */
static bool holds_own_label(const struct lifter *lifter, const index_vector *jumps)
{
    bool takes_entry = takes_address(lifter, lifter->graph->function->address);
    bool entry_counts = false;
    vector_for_each (jump, jumps) {
        uint32_t table = lifter->nodes[*jump].table;
        if (table != NO_INDEX && lifter_index_of(lifter, lifter->graph->tables.items[table].anchor) != NO_INDEX)
            return true;
        entry_counts |= jumps_to_sum(lifter, *jump) || (takes_entry && table == NO_INDEX);
    }
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        uint64_t address = lifter->instructions.items[i].outline.address;
        uint8_t marks = program_marks(lifter->program, address);
        if ((entry_counts || address != lifter->graph->function->address) &&
            ((marks & MARK_LABEL) || ((marks & MARK_POINTER) && !is_table_target(lifter, i))))
            return true;
    }
    return false;
}

static void read_rows(const struct lifter *lifter, cfi_row_vector *rows)
{
    const struct program *program = lifter->program;
    for (const struct fragment *fragment = function_first_fragment(program, lifter->graph->function); fragment;
         fragment = fragment_next(program, fragment))
        if (fragment->frame)
            cfi_entry_rows(&program->frames, fragment->frame, rows);
    vector_sort_by_key(rows);
}

static bool may_land_in(const struct lifter *lifter, const index_vector *jumps, const cfi_row_vector *rows,
                        const struct cfi_placed_row *row)
{
    vector_for_each (jump, jumps) {
        const struct cfi_placed_row *at_jump = vector_floor(rows, lifter->instructions.items[*jump].outline.address);
        if (!row || !at_jump || same_frame(&row->row, &at_jump->row))
            return true;
    }
    return false;
}

static void mark_same_frames(const struct lifter *lifter, const index_vector *jumps)
{
    cfi_row_vector rows = {0};
    read_rows(lifter, &rows);
    vector_for_each (instruction, &lifter->instructions)
        if (may_land_in(lifter, jumps, &rows, vector_floor(&rows, instruction->outline.address)))
            program_mark(lifter->program, instruction->outline.address, MARK_SUSPECT);
    vector_deinit(&rows);
}

void mark_possible_labels(const struct lifter *lifter)
{
    index_vector jumps = {0};
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        if (lifter_jump_is_unresolved(lifter, i))
            vector_push(&jumps, i);
        if (is_table_target(lifter, i))
            program_mark(lifter->program, lifter->instructions.items[i].outline.address, MARK_SUSPECT);
    }
    if (jumps.count && holds_own_label(lifter, &jumps))
        mark_same_frames(lifter, &jumps);
    vector_deinit(&jumps);
}

static bool reads_flags_from(const struct lifter *lifter, uint32_t index)
{
    x86_state flags = X86_FLAGS;
    for (uint32_t steps = 0; flags && index != NO_INDEX && steps < MAX_FLAG_DISTANCE; steps++) {
        const struct x86_instruction *instruction = &lifter->instructions.items[index];
        const struct x86_outline *outline = &instruction->outline;
        if (outline->flow != X86_NEXT && outline->flow != X86_BRANCH && outline->flow != X86_JUMP)
            return false;
        if (instruction->reads & flags)
            return true;
        flags &= ~instruction->writes;
        index = lifter_index_of(lifter, outline->flow == X86_JUMP ? outline->target : x86_end(outline));
    }
    return false;
}

bool some_label_reads_flags(const struct lifter *lifter)
{
    for (uint32_t i = 0; lifter->graph->tables.count && i < lifter->instructions.count; i++) {
        uint8_t marks = program_marks(lifter->program, lifter->instructions.items[i].outline.address);
        bool is_orphan = lifter->nodes[i].first_arrow == NO_INDEX && !lifter_falls_into(lifter, i);
        if ((is_orphan || (marks & (MARK_POINTER | MARK_LABEL))) && reads_flags_from(lifter, i))
            return true;
    }
    return false;
}
