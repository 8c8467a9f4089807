/* Something may land where the survey saw no instruction: inside another one, or behind data or a misplaced FDE that
 * put the decoder out of step. Such code is never copied, but no patch may cover the places that it branches to. */
#include "program/survey.h"

#include "x86/decode.h"

enum {
    STEPS_UNTIL_IN_STEP = 16
};

static void follow(const struct program *program, uint64_t address, address_vector *pending)
{
    struct span code = program_code_at(program, address);
    struct x86_outline outline = {.flow = X86_NEXT};
    for (uint32_t steps = 0; steps < STEPS_UNTIL_IN_STEP && x86_continues(outline.flow); steps++) {
        if ((program_marks(program, address) & MARK_INSTRUCTION) || !x86_decode_outline(code, address, &outline))
            return;
        if (x86_is_direct(&outline) && program_code_at(program, outline.target).size &&
            !(program_marks(program, outline.target) & MARK_SUSPECT)) {
            program_mark(program, outline.target, MARK_SUSPECT);
            vector_push(pending, outline.target);
        }
        address += outline.size;
    }
}

void mark_hidden_code(const struct program *program)
{
    address_vector pending = {0};
    for (uint64_t offset = 0; offset < program->code_size; offset++) {
        uint8_t marks = program->marks[offset];
        if ((marks & MARK_LANDING & ~MARK_SUSPECT) && !(marks & MARK_INSTRUCTION))
            vector_push(&pending, program->code_start + offset);
    }
    while (pending.count)
        follow(program, pending.items[--pending.count], &pending);
    vector_deinit(&pending);
}
