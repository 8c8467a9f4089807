/* Tests the decoder's cache. What it recalls must equal what Zydis decodes afresh, whatever the displacement and the
 * immediate hold. */
#include "base/numbers.h"
#include "binary/elf/image.h"
#include "binary/x86/memo.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_same_outline(const struct x86_outline *a, const struct x86_outline *b)
{
    assert_memory_equal(a, b, offsetof(struct x86_outline, field_offset) + 1);
}

static void expect_same_operand(const struct x86_operand *a, const struct x86_operand *b)
{
    assert_memory_equal(a, b, offsetof(struct x86_operand, is_rip_relative) + 1);
}

/* Compares both ways of decoding at `address`. Returns whether the memo knew the instruction. */
static bool check(struct span code, uint64_t address)
{
    struct decoded whole;
    struct x86_instruction fresh;
    struct x86_instruction remembered;
    struct x86_outline outline;
    bool is_known = memo_recall(code, address, &remembered);
    bool is_valid = decode_afresh(code, address, &whole, &fresh);
    assert_int_equal(x86_decode(code, address, &remembered), is_valid);
    if (!is_valid)
        return false;
    assert_true(x86_decode_outline(code, address, &outline));
    expect_same_outline(&outline, &fresh.outline);
    expect_same_outline(&remembered.outline, &fresh.outline);
    expect_same_operand(&remembered.destination, &fresh.destination);
    expect_same_operand(&remembered.source, &fresh.source);
    assert_memory_equal(&remembered.reads, &fresh.reads,
                        offsetof(struct x86_instruction, writes_memory) + 1 - offsetof(struct x86_instruction, reads));
    return is_known;
}

static void every_byte_of_a_program(void **state)
{
    (void)state;
    struct image image;
    assert_null(image_open("/bin/sh", &image));
    struct span code = image_section_bytes(&image, image_section(&image, ".text"));
    size_t known = 0;
    for (uint64_t address = code.address; address < code.address + code.size; address++)
        known += check(code, address);
    assert_true(known > code.size / 2);
    image_close(&image);
}

/* Tries each random opening with many different last bytes, some of them zero, and some cut short. */
static void random_instructions(void **state)
{
    (void)state;
    static const uint8_t likely[] = {0x48, 0x66, 0x0f, 0x41, 0xf3, 0x04, 0x05, 0x84, 0x25, 0x1f, 0xc1, 0xc7};
    uint64_t seed = 1;
    size_t known = 0;
    for (size_t round = 0; round < 60000; round++) {
        uint8_t bytes[X86_MAX_INSTRUCTION_SIZE];
        for (size_t variant = 0; variant < 12; variant++) {
            uint64_t choice = random_next(&seed);
            for (size_t i = variant ? 1 + variant / 2 : 0; i < sizeof bytes; i++) {
                uint64_t bits = random_next(&seed);
                bytes[i] = variant && choice % 4 == 0 ? 0 : (bits & 256 ? likely[bits % COUNT_OF(likely)] : bits);
            }
            known += check((struct span){bytes, choice & 56 ? sizeof bytes : choice % 7 + 1, choice}, choice);
        }
    }
    assert_true(known > 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_byte_of_a_program),
                                       cmocka_unit_test(random_instructions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
