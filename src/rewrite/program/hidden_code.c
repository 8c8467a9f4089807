/* Something may land where the survey saw no instruction: inside another one, or after data or a misplaced FDE that
 * put the decoder out of step. Such code is never copied, but no patch may cover the places that it branches to. */
#include "rewrite/program/survey.h"

#include "binary/x86/decode.h"

/* Adds the address to the set `followed`, and returns whether it was new. The map holds a word of bits for each 64
 * addresses. */
static bool is_first_visit(struct map *followed, uint64_t address)
{
    uint64_t *word = map_at(followed, address / 64);
    uint64_t before = *word;
    *word |= UINT64_C(1) << address % 64;
    return *word != before;
}

/* Decodes until the flow ends, or meets an instruction that is known or was followed before. */
static void follow(struct program *program, uint64_t address, struct map *followed, address_vector *pending)
{
    struct span code = program_code_at(program, address);
    struct x86_outline outline = {.flow = X86_NEXT};
    while (x86_continues(outline.flow)) {
        if ((program_marks(program, address) & MARK_INSTRUCTION) || !x86_decode_outline(code, address, &outline) ||
            !is_first_visit(followed, address))
            return;
        if (x86_is_direct(&outline) && program_code_at(program, outline.target).size &&
            !(program_marks(program, outline.target) & MARK_SUSPECT)) {
            program_mark(program, outline.target, MARK_SUSPECT);
            vector_push(pending, outline.target);
        }
        address += outline.size;
    }
}

void mark_hidden_code(struct program *program)
{
    address_vector pending = {0};
    struct map followed = {0};
    for (uint64_t offset = 0; offset < program->code_size; offset++) {
        uint8_t marks = program->marks[offset];
        if ((marks & MARK_LANDING & ~MARK_SUSPECT) && !(marks & MARK_INSTRUCTION))
            vector_push(&pending, program->code_start + offset);
    }
    while (pending.count)
        follow(program, pending.items[--pending.count], &followed, &pending);
    map_deinit(&followed);
    vector_deinit(&pending);
}
