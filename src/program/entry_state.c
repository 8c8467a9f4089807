#include "program/entry_state.h"

#include "base/parallel.h"
#include "x86/sequences.h"

#include <stdatomic.h>

enum {
    SEARCH_BUDGET = 32, /* instructions */
    GUARD_STATE = X86_FLAGS | 1U << X86_GUARD_REGISTER,
};

static x86_state search_reads(const struct program *program, uint64_t address, x86_state wanted, uint32_t *budget)
{
    x86_state read = 0;
    struct x86_instruction instruction;
    while (wanted && *budget && x86_decode(program_code_at(program, address), address, &instruction)) {
        const struct x86_outline *outline = &instruction.outline;
        --*budget;
        if (instruction.reads == X86_EVERYTHING && outline->flow != X86_CALL)
            break;
        if (outline->flow != X86_CALL) {
            read |= instruction.reads & wanted;
            wanted &= ~instruction.writes;
        }
        if (outline->flow == X86_INDIRECT_JUMP)
            break;
        if (outline->flow == X86_BRANCH)
            read |= search_reads(program, x86_end(outline), wanted, budget);
        address = x86_is_direct(outline) ? outline->target : x86_end(outline);
    }
    return read;
}

x86_state state_read_at(const struct program *program, uint64_t address, x86_state wanted)
{
    uint32_t budget = SEARCH_BUDGET;
    return search_reads(program, address, wanted, &budget);
}

static void search_pointer_target(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct program *program = context;
    const struct function *function = &program->functions.items[index];
    if (!(program_marks(program, function->address) & (MARK_POINTER | MARK_LABEL)) ||
        function_first_fragment(program, function)->starts_inside_frame)
        return;
    x86_state read = state_read_at(program, function->address, GUARD_STATE);
    if (read)
        program->read_through_pointers |= read;
}

enum flags_fate {
    FLAGS_REPLACED,
    FLAGS_RETURNED, /* unread, to the caller */
    FLAGS_MAY_BE_READ,
};

static bool ends_fragment(const struct program *program, const struct x86_outline *outline)
{
    const struct fragment *fragment = program_fragment_at(program, outline->address);
    return fragment && fragment->end == x86_end(outline);
}

/* There is one path to follow, since a branch reads the flags. A signal handler may step over a trap, but not at the
 * end. */
static enum flags_fate fate_of_flags(const struct program *program, uint64_t address, uint32_t *budget)
{
    enum flags_fate through_pointer = program->read_through_pointers & X86_FLAGS ? FLAGS_MAY_BE_READ : FLAGS_RETURNED;
    struct x86_instruction instruction;
    for (x86_state flags = X86_FLAGS;
         *budget && x86_decode(program_code_at(program, address), address, &instruction);) {
        const struct x86_outline *outline = &instruction.outline;
        --*budget;
        if (outline->flow == X86_RETURN)
            return FLAGS_RETURNED;
        if (outline->flow == X86_INDIRECT_JUMP)
            return through_pointer;
        if (x86_is_call(outline->flow)) {
            enum flags_fate fate =
                outline->flow == X86_CALL ? fate_of_flags(program, outline->target, budget) : through_pointer;
            if (fate != FLAGS_RETURNED)
                return fate;
        } else if (outline->flow == X86_TRAP) {
            if (ends_fragment(program, outline))
                return FLAGS_REPLACED;
        } else if ((instruction.reads & flags) || (outline->flow != X86_NEXT && outline->flow != X86_JUMP)) {
            break;
        } else if (!(flags &= ~instruction.overwrites)) {
            return FLAGS_REPLACED;
        }
        address = outline->flow == X86_JUMP ? outline->target : x86_end(outline);
    }
    return FLAGS_MAY_BE_READ;
}

static void follow_entry_flags(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct program *program = context;
    struct fragment *fragment = &program->fragments.items[index];
    uint32_t budget = SEARCH_BUDGET;
    if (fragment->ignores_entry_flags)
        return;
    enum flags_fate fate = fate_of_flags(program, fragment->start, &budget);
    fragment->ignores_entry_flags = fate == FLAGS_REPLACED;
    fragment->leaves_flags_unread = fate == FLAGS_RETURNED;
}

void find_entry_state(struct program *program)
{
    parallel_for(program->functions.count, search_pointer_target, program);
    parallel_for(program->fragments.count, follow_entry_flags, program);
}
