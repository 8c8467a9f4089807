/* Tests the stack frames that are worked out from instructions against an oracle: the unwind information that the
 * compiler wrote for bash. A search may fail, but what it finds must be true. */
#include "binary/x86/frames.h"
#include "rewrite/program/program.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    STRIDE = 97, /* every so many instructions are tried */
    DWARF_RBP = 6,
};

struct score {
    uint64_t tried;
    uint64_t found;
};

static void check(const struct x86_frame *frame, const struct cfi_row *row, uint64_t address, struct score *score)
{
    const struct x86_saved_register *rbp = &frame->saved[X86_RBP];
    const struct cfi_rule *rule = &row->registers[DWARF_RBP];
    if (frame->base != X86_RSP)
        return;
    score->found++;
    if (frame->size != row->cfa_offset ||
        (rbp->whereabouts == X86_IS_IN_FRAME && rule->kind == CFI_AT_OFFSET && rbp->place != rule->value))
        fail_msg("%#lx: found a size of %d, where the row has %d", address, frame->size, row->cfa_offset);
}

static void agrees_with_unwind_rows(void **state)
{
    (void)state;
    struct image image;
    struct program program;
    struct score exits = {0};
    struct score entries = {0};
    uint64_t count = 0;
    assert_null(image_open("/bin/bash", &image));
    assert_null(program_load(&image, &program));
    vector_for_each (function, &program.functions) {
        const struct fragment *first = function_first_fragment(&program, function);
        struct instruction_walk walk;
        struct x86_outline outline;
        struct cfi_row row;
        struct x86_frame frame;
        for (instruction_walk_init(&program, function, &walk); next_instruction(&walk, &outline);) {
            uint64_t address = outline.address;
            if (++count % STRIDE || x86_is_padding(&outline) || !program_row_at(&program, address, &row) ||
                row.cfa_register != CFI_STACK_POINTER || row.cfa_expression.kind != CFI_UNSPECIFIED ||
                row.registers[CFI_RETURN_ADDRESS].kind != CFI_AT_OFFSET)
                continue;
            exits.tried++;
            if (x86_frame_from_exits(program_code_at(&program, address), address, false, program.got, &frame))
                check(&frame, &row, address, &exits);
            entries.tried++;
            if (!first->starts_inside_frame && x86_frame_from_entry(fragment_code(&program, first), address, &frame))
                check(&frame, &row, address, &entries);
        }
    }
    assert_true(exits.found > exits.tried / 2 && entries.found > entries.tried / 2);
    program_deinit(&program);
    image_close(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_unwind_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
