#include "plan/guards.h"

#include "program/entry_state.h"

static void scan_function(struct guard_site_rules *rules)
{
    const struct program *program = rules->program;
    rules->is_scanned = true;
    struct instruction_walk walk = {program, function_first_fragment(program, rules->function)};
    for (struct x86_outline outline; next_instruction(&walk, &outline);) {
        struct x86_instruction instruction;
        rules->has_labels |= outline.address != rules->function->address &&
                             (program_marks(program, outline.address) & (MARK_POINTER | MARK_LABEL));
        rules->uses_guard_register |=
            x86_decode(program_code_at(program, outline.address), outline.address, &instruction) &&
            instruction.reads != X86_EVERYTHING &&
            ((instruction.reads | instruction.writes) & x86_state_of(X86_GUARD_REGISTER));
    }
}

static bool has_no_frame_at(const struct program *program, uint64_t address)
{
    struct cfi_row row;
    return program_row_at(program, address, &row) && cfi_row_has_no_frame(&row);
}

/* `call *(%rax)` may be a TLS descriptor's, across which the compiler keeps every other register. */
static bool may_be_descriptor_call(const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->base == X86_RAX && !operand->value;
}

bool guard_is_allowed(struct guard_site_rules *rules, uint64_t branch, bool is_constant, enum x86_scratch *scratch)
{
    const struct program *program = rules->program;
    struct x86_instruction instruction;
    if ((program->read_through_pointers & X86_FLAGS) ||
        !x86_decode(program_code_at(program, branch), branch, &instruction))
        return false;
    const struct x86_operand *operand = &instruction.destination;
    bool is_call = instruction.outline.flow == X86_INDIRECT_CALL;
    bool needs_register = !is_constant || program->is_position_independent || program->image->end > INT32_MAX;
    if (!rules->is_scanned && (needs_register || !is_call))
        scan_function(rules);
    if (is_call ? state_read_at(program, x86_end(&instruction.outline), X86_FLAGS)
                : rules->has_labels || !has_no_frame_at(program, branch))
        return false;
    *scratch = X86_SCRATCH_NONE;
    if (!needs_register)
        return true;
    bool is_free =
        !rules->uses_guard_register && !program->read_through_pointers && !(is_call && may_be_descriptor_call(operand));
    *scratch = is_free ? X86_SCRATCH_FREE : X86_SCRATCH_SPILLED;
    return is_free || (is_call && operand->base != X86_GUARD_REGISTER && operand->index != X86_GUARD_REGISTER &&
                       !(operand->base == X86_RSP && operand->value < 0));
}
