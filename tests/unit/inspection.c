/* Puts faults back into the analysis of this very program, rewrites one function in memory, and expects the check
 * before writing to name each of them. */
#include "rewrite/emit/emitter.h"
#include "rewrite/layout/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define FUNCTION(name, body)                                                                                           \
    __asm__(".pushsection .text; .p2align 4; .type " #name ", @function\n" #name ": .cfi_startproc\n" body             \
            "\n.cfi_endproc; .size " #name ", . - " #name "; .popsection")

/* Something leads to the third byte of each of these. */
FUNCTION(has_loop, "xor %eax, %eax; 1: inc %eax; dec %edi; jnz 1b; ret");
FUNCTION(has_symbol, "xor %eax, %eax; inner_symbol: inc %eax; inc %eax; ret");
FUNCTION(has_pointer, "xor %eax, %eax; 1: inc %eax; jmp *%rdi\n"
                      ".pushsection .data; .p2align 3; .quad 1b; .popsection");
FUNCTION(has_table, "xor %eax, %eax; 1: inc %eax; lea 2f(%rip), %rdx; add (%rdx,%rdi,8), %rdx; jmp *%rdx\n"
                    ".pushsection .rodata; .p2align 3; 2: .quad 1b - 2b, 0; .popsection");
FUNCTION(has_probe, "xor %eax, %eax; 1: nop; inc %eax; ret\n"
                    ".pushsection .note.stapsdt, \"\", @note; .p2align 2; .long 8, 28, 3; .asciz \"stapsdt\"\n"
                    ".quad 1b, 0, 0; .asciz \"p\", \"\", \"\"; .popsection");

FUNCTION(has_early_exit, "test %edi, %edi; jz 1f; inc %eax; 1: ret");
FUNCTION(returns_from_signal, "mov $15, %rax; syscall; ret");
FUNCTION(has_listed_return, "call has_loop; call has_loop; 1: ret\n"
                            ".pushsection .data; .p2align 3; .quad 0, 1b, 0; .popsection");
FUNCTION(checks_its_return, "call has_loop; 1: lea 1b(%rip), %rcx; cmp %rcx, %rax; ret");
FUNCTION(has_cancellation_point, "mov $34, %eax; syscall; .Lcancellation_end: ret");
FUNCTION(cancels, "lea .Lcancellation_end(%rip), %rax; ret");
FUNCTION(is_hardened, "mov $1, %eax; ret; int3");
FUNCTION(has_own_personality, ".cfi_personality 0x1b, has_loop; test %edi, %edi; jz 1f; inc %eax; 1: inc %eax; ret");

__asm__(".pushsection .note.own, \"a\", @note; .p2align 2; .long 4, 4, 1; .asciz \"own\"; .long 42; .popsection");

static struct rewrite {
    struct image input;
    struct program program;
    struct plan plan;
    struct emitter emitter;
    byte_buffer file;
} rewrite;

static int load(void **unused)
{
    (void)unused;
    rewrite = (struct rewrite){0};
    assert_null(image_open("/proc/self/exe", &rewrite.input));
    assert_null(program_load(&rewrite.input, &rewrite.program));
    return 0;
}

static int release(void **unused)
{
    (void)unused;
    vector_deinit(&rewrite.file);
    emitter_deinit(&rewrite.emitter);
    plan_deinit(&rewrite.plan);
    program_deinit(&rewrite.program);
    image_close(&rewrite.input);
    return 0;
}

static struct function *function_named(const char *name)
{
    vector_for_each (function, &rewrite.program.functions)
        if (function->name && strcmp(function->name, name) == 0)
            return function;
    abort();
}

/* Whether or not the function may move. */
static void plan_copy(const char *name)
{
    uint32_t number = (uint32_t)(function_named(name) - rewrite.program.functions.items);
    plan_init(&rewrite.program, 1, &rewrite.plan);
    lay_out_at_random(1, &(index_vector){&number, 1}, &rewrite.plan);
}

static void write_copy(void)
{
    plan_patches(&rewrite.plan);
    assert_null(emitter_init(&rewrite.plan, &rewrite.emitter, &rewrite.file));
}

/* With NULL, the file must pass. */
static void expect_finding(const char *finding)
{
    struct error *error = verify_file(&rewrite.emitter, buffer_span(&rewrite.file, 0));
    const char *message = error ? error->message : "";
    if (finding ? !strstr(message, finding) : error != NULL)
        fail_msg("expected '%s', got '%s'", finding ? finding : "", message);
    error_destroy(error);
}

static void forget_marks(const char *name)
{
    const struct function *function = function_named(name);
    for (uint64_t offset = 0; offset < function->size; offset++)
        rewrite.program.marks[function->address + offset - rewrite.program.code_start] &= MARK_INSTRUCTION;
    rewrite.plan.functions.items[0].added_marks.count = 0;
}

static void covered_landings_are_found(void **unused)
{
    static const char *const cases[][2] = {
        {"has_loop", "the target of a branch"},        {"has_symbol", "covers a symbol"},
        {"has_pointer", "an address that data holds"}, {"has_table", "an entry of a jump table"},
        {"has_probe", "a probe that a note names"},    {"returns_from_signal", "the return from a signal handler"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        bool is_faulty = i % 2;
        load(unused);
        plan_copy(cases[i / 2][0]);
        if (is_faulty)
            forget_marks(cases[i / 2][0]);
        write_copy();
        expect_finding(is_faulty ? cases[i / 2][1] : NULL);
        release(unused);
    }
}

static void moved_code_that_knows_its_address_is_found(void **unused)
{
    static const char *const names[] = {"has_listed_return", "checks_its_return", "has_cancellation_point"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        load(unused);
        assert_int_not_equal(function_named(names[i])->stay_reason, STAY_NONE);
        plan_copy(names[i]);
        write_copy();
        expect_finding("holds a return address");
        release(unused);
    }
}

/* As when a block is left out of the copy, and the mark that keeps patches off its original is forgotten. */
static void a_covered_exit_is_found(void **unused)
{
    (void)unused;
    plan_copy("has_early_exit");
    struct plan_function *function = &rewrite.plan.functions.items[0];
    function->blocks.items[0].next.target = target_address((function->function->address + 4) | TARGET_IS_ORIGINAL);
    write_copy();
    expect_finding("the target of a copy's branch");
}

static void a_lost_fde_is_found(void **unused)
{
    (void)unused;
    plan_copy("has_loop");
    rewrite.program.eh_frame.entries.count--;
    write_copy();
    expect_finding("an FDE is lost");
}

/* As when a trampoline inside a function gets an FDE of its own. */
static void an_overlap_is_found(void **unused)
{
    (void)unused;
    plan_copy("has_loop");
    vector_last(&rewrite.program.eh_frame.entries)->fde.start = function_named("has_table")->address + 4;
    write_copy();
    expect_finding("an FDE overlaps another");
}

static void a_changed_fde_is_found(void **unused)
{
    (void)unused;
    plan_copy("has_loop");
    ((struct cfi_entry *)cfi_table_find(&rewrite.program.eh_frame, function_named("cancels")->address))->fde.size--;
    write_copy();
    expect_finding("an FDE has changed");
}

static void a_split_table_is_found(void **unused)
{
    (void)unused;
    assert_true(function_named("has_own_personality")->must_stay_whole);
    plan_copy("has_own_personality");
    rewrite.plan.functions.items[0].part_ends[PART_HOT] = 1;
    write_copy();
    expect_finding("an FDE or an exception table");
}

static void change_output_at(uint64_t address)
{
    struct image output;
    assert_null(image_open_memory("output", buffer_span(&rewrite.file, 0), &output));
    rewrite.file.items[image_bytes(&output, address, 1).bytes - rewrite.file.items] ^= 0x5c; /* `int3` to `nop` */
    image_close(&output);
}

static void lost_hardening_is_found(void **unused)
{
    (void)unused;
    plan_copy("is_hardened");
    write_copy();
    expect_finding(NULL);
    const struct part *part = &rewrite.emitter.functions[0].parts[PART_HOT];
    change_output_at(part->address + part->size - 1);
    expect_finding("the trap behind an exit");
}

static void changed_notes_and_data_are_found(void **unused)
{
    (void)unused;
    plan_copy("has_loop");
    write_copy();
    const Elf64_Shdr *note = &image_section(&rewrite.input, ".note.own")->header;
    change_output_at(note->sh_addr + note->sh_size - 1);
    expect_finding("a note of the program's own has changed");
    change_output_at(image_section(&rewrite.input, ".rodata")->header.sh_addr);
    expect_finding("the original's data has changed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covered_landings_are_found),
        cmocka_unit_test(moved_code_that_knows_its_address_is_found),
        cmocka_unit_test_setup_teardown(a_covered_exit_is_found, load, release),
        cmocka_unit_test_setup_teardown(a_lost_fde_is_found, load, release),
        cmocka_unit_test_setup_teardown(an_overlap_is_found, load, release),
        cmocka_unit_test_setup_teardown(a_changed_fde_is_found, load, release),
        cmocka_unit_test_setup_teardown(a_split_table_is_found, load, release),
        cmocka_unit_test_setup_teardown(lost_hardening_is_found, load, release),
        cmocka_unit_test_setup_teardown(changed_notes_and_data_are_found, load, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
