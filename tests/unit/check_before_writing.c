/* Rewrites one function of this very program in memory, changes one bit of the result at a time, and expects the
 * check before writing to name what changed. */
#include "rewrite/emit/emitter.h"
#include "rewrite/layout/layout.h"
#include "rewrite/program/unwind_table.h"

#include <dwarf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    TABLE_ENTRIES = 3,
    FRAME_SIZE = 0x68, /* with the return address */
};

__asm__(".pushsection .text\n"
        ".type specimen, @function\n"
        "specimen:\n"
        "    .cfi_startproc\n"
        "    sub $0x60, %rsp\n"
        "    .cfi_def_cfa_offset 0x68\n"
        "    cmp $2, %edi\n"
        "    ja 4f\n"
        "    mov %edi, %edi\n"
        "    lea 5f(%rip), %rdx\n"
        "    movslq (%rdx,%rdi,4), %rax\n"
        "    add %rdx, %rax\n"
        "    jmp *%rax\n"
        "1:  add 6f(%rip), %esi\n"
        "2:  call main\n"
        "3:  inc %esi\n"
        "4:  add $0x60, %rsp\n"
        "    .cfi_def_cfa_offset 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size specimen, . - specimen\n"
        ".section .rodata\n"
        ".balign 4\n"
        "5:  .long 1b - 5b, 2b - 5b, 3b - 5b\n"
        "6:  .long 0\n"
        ".popsection\n");

static struct {
    struct image input;
    struct program program;
    struct plan plan;
    struct emitter emitter;
    byte_buffer file;
    struct image output;
} rewrite;

static int rewrite_specimen(void **unused)
{
    (void)unused;
    assert_null(image_open("/proc/self/exe", &rewrite.input));
    assert_null(program_load(&rewrite.input, &rewrite.program));
    index_vector chosen = {0};
    vector_for_each (function, &rewrite.program.functions)
        if (function->name && strcmp(function->name, "specimen") == 0 && !function->stay_reason)
            vector_push(&chosen, (uint32_t)(function - rewrite.program.functions.items));
    assert_int_equal(chosen.count, 1);
    plan_init(&rewrite.program, chosen.count, &rewrite.plan);
    lay_out_at_random(1, &chosen, &rewrite.plan);
    plan_patches(&rewrite.plan);
    vector_deinit(&chosen);
    assert_null(emitter_init(&rewrite.plan, &rewrite.emitter, &rewrite.file));
    assert_null(image_open_memory("output", buffer_span(&rewrite.file, 0), &rewrite.output));
    return 0;
}

static int release_specimen(void **unused)
{
    (void)unused;
    image_close(&rewrite.output);
    vector_deinit(&rewrite.file);
    emitter_deinit(&rewrite.emitter);
    plan_deinit(&rewrite.plan);
    program_deinit(&rewrite.program);
    image_close(&rewrite.input);
    return 0;
}

/* The change must be caught. Returns whether the message names it as `finding`. */
static bool change_is_named(uint64_t address, const char *finding)
{
    struct span place = image_bytes(&rewrite.output, address, 1);
    assert_int_equal(place.size, 1);
    uint8_t *byte = &rewrite.file.items[place.bytes - rewrite.file.items];
    *byte ^= 1;
    struct error *error = verify_file(&rewrite.emitter, buffer_span(&rewrite.file, 0));
    *byte ^= 1;
    assert_non_null(error);
    bool is_named = error && strstr(error->message, finding);
    error_destroy(error);
    return is_named;
}

/* Changes the relative field of each instruction of the copy that has one and this flow. The guard of the table is
 * inserted code, and is checked as such. */
static void assert_fields_are_checked(enum x86_flow flow, const char *finding)
{
    struct span code = image_cursor(&rewrite.output, rewrite.emitter.code_address).span;
    size_t findings = 0;
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        const struct part *part = &rewrite.emitter.functions[0].parts[kind];
        struct x86_outline outline;
        for (uint64_t address = part->address; address < part->address + part->size; address += outline.size) {
            assert_true(x86_decode_outline(code, address, &outline));
            if (outline.flow == flow && outline.field_offset)
                findings += change_is_named(address + outline.field_offset, finding);
        }
    }
    assert_true(findings > 0);
}

static void the_untouched_file_passes(void **unused)
{
    (void)unused;
    assert_null(verify_file(&rewrite.emitter, buffer_span(&rewrite.file, 0)));
}

static void branch_targets_are_checked(void **unused)
{
    (void)unused;
    assert_fields_are_checked(X86_BRANCH, "a branch's target");
    assert_fields_are_checked(X86_JUMP, "'s target");
    assert_fields_are_checked(X86_CALL, "a call's target");
}

static void rip_relative_operands_are_checked(void **unused)
{
    (void)unused;
    assert_fields_are_checked(X86_NEXT, "a RIP-relative operand");
}

static void table_entries_are_checked(void **unused)
{
    (void)unused;
    assert_int_equal(rewrite.plan.functions.items[0].tables.count, 1);
    for (uint64_t entry = 0; entry < TABLE_ENTRIES; entry++)
        assert_true(change_is_named(table_address(&rewrite.emitter, 0, 0) + entry * sizeof(int32_t), "a table entry"));
}

static void unwind_rows_are_checked(void **unused)
{
    (void)unused;
    static const uint8_t opens_frame[] = {DW_CFA_def_cfa_offset, FRAME_SIZE};
    struct cfi_table eh_frame;
    assert_null(read_eh_frame(&rewrite.output, &rewrite.program.relocations, &eh_frame));
    struct span program = cfi_table_find(&eh_frame, block_address(&rewrite.emitter, 0, 0))->fde.instructions;
    cfi_table_deinit(&eh_frame);
    const uint8_t *instruction = memmem(program.bytes, program.size, opens_frame, sizeof opens_frame);
    assert_non_null(instruction);
    assert_true(change_is_named(program.address + (uint64_t)(instruction - program.bytes) + 1, "an unwind row"));
}

static void patches_are_checked(void **unused)
{
    (void)unused;
    const struct function *specimen = rewrite.plan.functions.items[0].function;
    assert_int_equal(rewrite.plan.patches.items[0].address, specimen->address);
    assert_true(change_is_named(specimen->address, "a patch"));
    assert_true(change_is_named(specimen->address + 1, "a patch"));
    assert_true(change_is_named(specimen->address + specimen->size - 1, "the original code"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_untouched_file_passes),         cmocka_unit_test(branch_targets_are_checked),
        cmocka_unit_test(rip_relative_operands_are_checked), cmocka_unit_test(table_entries_are_checked),
        cmocka_unit_test(unwind_rows_are_checked),           cmocka_unit_test(patches_are_checked),
    };
    return cmocka_run_group_tests(tests, rewrite_specimen, release_specimen);
}
