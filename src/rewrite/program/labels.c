/* Finds where a function's indirect jumps may land.
 *
 * A jump through a plain pointer lands on an address that the file holds somewhere, and those are marked. But a jump
 * that was not understood may land on any instruction whose stack frame is that of the jump, in two cases: its target
 * is computed, from a table of a form that Graft does not know; or the function holds the address of one of its labels,
 * from which it can compute any other with a table of differences. */
#include "rewrite/program/lifter.h"

enum {
    MAX_MOVES = 4 /* from register to register; a target that is handed on more often counts as computed */
};

static bool same_frame(const struct cfi_row *a, const struct cfi_row *b)
{
    return a->cfa_register == b->cfa_register && a->cfa_offset == b->cfa_offset;
}

static bool is_table_target(const struct lifter *lifter, uint32_t index)
{
    for (uint32_t in_edge = lifter->nodes[index].first_in_edge; in_edge != NO_INDEX;
         in_edge = lifter->in_edges.items[in_edge].next)
        if (lifter->nodes[lifter->in_edges.items[in_edge].source].table != NO_INDEX)
            return true;
    return false;
}

/* Whether the register may hold the result of arithmetic, and not a pointer that was loaded, passed in or returned. */
static bool may_be_computed(struct lifter *lifter, uint32_t index, uint8_t reg, uint32_t moves_left)
{
    index_vector writers = {0};
    bool is_computed = false;
    lifter_find_writers(lifter, index, reg, &writers);
    for (size_t i = 0; i < writers.count && !is_computed; i++) {
        const struct x86_instruction *writer = &lifter->instructions.items[writers.items[i]];
        const struct x86_operand *source = &writer->source;
        if (writer->operation == X86_MOVE && source->kind == X86_OPERAND_REGISTER)
            is_computed = !moves_left || may_be_computed(lifter, writers.items[i], source->base, moves_left - 1);
        else if (writer->operation == X86_LOAD_ADDRESS)
            is_computed = !source->is_rip_relative;
        else /* A load, a `pop` and the zeroing of a register all replace it. */
            is_computed = !x86_is_call(writer->outline.flow) && !(writer->overwrites & x86_state_of(reg));
    }
    vector_deinit(&writers);
    return is_computed;
}

static bool has_computed_target(struct lifter *lifter, uint32_t jump)
{
    const struct x86_operand *target = &lifter->instructions.items[jump].destination;
    return target->kind == X86_OPERAND_REGISTER && may_be_computed(lifter, jump, target->base, MAX_MOVES);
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

/* Whether the address of one of the function's own labels is taken, so that it could compute others from it. Many
 * functions have their entry's address taken, as callbacks. So the entry counts only beside a computed jump, or
 * where the function takes it itself and has a jump with no table. */
static bool holds_own_label(struct lifter *lifter, const index_vector *jumps)
{
    bool takes_entry = takes_address(lifter, lifter->graph->function->address);
    bool entry_counts = false;
    vector_for_each (jump, jumps) {
        uint32_t table = lifter->nodes[*jump].table;
        if (table != NO_INDEX && lifter_index_of(lifter, lifter->graph->tables.items[table].anchor) != NO_INDEX)
            return true;
        entry_counts |= table == NO_INDEX ? takes_entry || has_computed_target(lifter, *jump)
                                          : lifter->graph->tables.items[table].form.add_position != 0;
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

/* Whether one of the jumps may land under this unwind row. Without a row on either side, it may. */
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

static void note_same_frames(struct lifter *lifter, const index_vector *jumps)
{
    cfi_row_vector rows = {0};
    function_read_rows(lifter->program, lifter->graph->function, &rows);
    for (uint32_t i = 0; i < lifter->instructions.count; i++)
        lifter->nodes[i].is_landing |=
            may_land_in(lifter, jumps, &rows, vector_floor(&rows, lifter->instructions.items[i].outline.address));
    vector_deinit(&rows);
}

/* Keeps only the jumps that have a computed target and no recovered table. */
static void keep_jumps_of_unknown_form(struct lifter *lifter, index_vector *jumps)
{
    size_t kept = 0;
    vector_for_each (jump, jumps)
        if (lifter->nodes[*jump].table == NO_INDEX && has_computed_target(lifter, *jump))
            jumps->items[kept++] = *jump;
    jumps->count = kept;
}

/* Fills the graph's `unmarked_landings`, and sets `has_labels` if any inner address is taken. */
static void list_landings(const struct lifter *lifter)
{
    struct graph *graph = lifter->graph;
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        const struct node *node = &lifter->nodes[i];
        uint64_t address = lifter->instructions.items[i].outline.address;
        uint8_t marks = program_marks(lifter->program, address);
        graph->has_labels |= (marks & (MARK_POINTER | MARK_LABEL)) && address != graph->function->address;
        if ((node->is_landing || node->is_called) && !(marks & MARK_LANDING))
            vector_push(&graph->unmarked_landings, address);
    }
}

void find_landings(struct lifter *lifter)
{
    index_vector jumps = {0};
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        if (lifter_jump_is_unresolved(lifter, i))
            vector_push(&jumps, i);
        lifter->nodes[i].is_landing = is_table_target(lifter, i);
    }
    if (jumps.count && !holds_own_label(lifter, &jumps))
        keep_jumps_of_unknown_form(lifter, &jumps);
    if (jumps.count)
        note_same_frames(lifter, &jumps);
    lifter->graph->has_labels = jumps.count;
    list_landings(lifter);
    vector_deinit(&jumps);
}
