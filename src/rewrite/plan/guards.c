/* The conditions under which a guard is safe. Whatever is not known counts against it. */
#include "rewrite/plan/guards.h"

#include "rewrite/program/liveness.h"

/* An indirect jump is a tail call if the function has no labels to jump to, and no stack frame is left. */
static bool is_tail_call(const struct program *program, const struct graph *graph, uint64_t jump)
{
    return !graph->has_labels && program_stack_frame_at(program, jump) == STACK_FRAME_ABSENT;
}

/* `call *(%rax)` may be a TLS descriptor's, across which the compiler keeps every other register. */
static bool may_be_descriptor_call(const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->base == X86_RAX && !operand->value;
}

/* Whether the operand reads r11 or the red zone, both of which a guard that spills r11 overwrites. */
static bool is_disturbed_by_spill(const struct x86_operand *operand)
{
    return operand->base == X86_GUARD_REGISTER || operand->index == X86_GUARD_REGISTER ||
           (operand->base == X86_RSP && operand->value < 0);
}

static bool constant_needs_register(const struct program *program)
{
    return program->is_position_independent || program->image->end > INT32_MAX;
}

bool guard_is_allowed(const struct program *program, const struct graph *graph, uint64_t branch, bool is_constant,
                      enum x86_scratch *scratch)
{
    struct x86_instruction instruction;
    if (!x86_decode(program_code_at(program, branch), branch, &instruction) ||
        (instruction.outline.flow != X86_INDIRECT_CALL && !is_tail_call(program, graph, branch)) ||
        flags_live_at(program, graph->function, branch))
        return false;
    bool needs_register = !is_constant || constant_needs_register(program);
    bool is_free = graph->r11_use == R11_UNUSED && !may_be_descriptor_call(&instruction.destination);
    *scratch = !needs_register ? X86_SCRATCH_NONE : (is_free ? X86_SCRATCH_FREE : X86_SCRATCH_SPILLED);
    return *scratch != X86_SCRATCH_SPILLED || !is_disturbed_by_spill(&instruction.destination);
}

bool goto_guard_is_allowed(const struct program *program, const struct graph *graph, uint64_t jump,
                           enum x86_scratch *scratch)
{
    struct x86_instruction instruction;
    if (!x86_decode(program_code_at(program, jump), jump, &instruction) ||
        flags_live_at(program, graph->function, jump))
        return false;
    const struct x86_operand *operand = &instruction.destination;
    *scratch = constant_needs_register(program) ? X86_SCRATCH_PUSHED : X86_SCRATCH_NONE;
    return *scratch == X86_SCRATCH_NONE || !(is_disturbed_by_spill(operand) || operand->base == X86_RSP);
}
