/* Tests unwind information and exception tables that no compiler writes, but that assembly may. */
#include "binary/cfi/lsda.h"
#include "binary/cfi/writer.h"

#include <dwarf.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct cfi_row first_row(const struct cfi_cie *cie, struct span instructions)
{
    struct cfi_rows rows;
    cfi_rows_init(&rows, cie, &(struct cfi_fde){.start = 0x1000, .size = 1, .instructions = instructions});
    assert_true(cfi_rows_next(&rows));
    return rows.row;
}

/* `.cfi_startproc simple` gives such a row. */
static void a_row_with_no_rule_for_the_return_address_survives(void **unused)
{
    (void)unused;
    static const uint8_t instructions[] = {DW_CFA_def_cfa, CFI_STACK_POINTER, 8};
    const struct cfi_cie bare = {.code_alignment = 1, .data_alignment = -8, .return_register = CFI_RETURN_ADDRESS};
    const struct cfi_cie standard = cfi_standard_cie(NULL);
    struct cfi_row original = first_row(&bare, (struct span){instructions, sizeof instructions, 0});
    byte_buffer program = {0};
    struct cfi_encoder encoder;
    cfi_encoder_init(&encoder, &program);
    cfi_encode_row(&encoder, 0, &original);
    struct cfi_row copy = first_row(&standard, buffer_span(&program, 0));
    assert_true(cfi_rows_equal(&original, &copy));
    vector_deinit(&program);
}

static void the_action_of_an_empty_call_site_is_ignored(void **unused)
{
    (void)unused;
    /* No base, no types, and two call sites: each a start, a size, a landing pad and an action. */
    static const uint8_t table[] = {DW_EH_PE_omit, DW_EH_PE_omit, DW_EH_PE_uleb128, 8, 0, 0, 9, 99, 0, 5, 9, 0};
    const struct cfi_fde fde = {.start = 0x1000, .size = 16, .lsda = 0x2000};
    lsda_site_vector sites = {0};
    struct lsda_handlers handlers = {0};
    assert_true(lsda_read((struct span){table, sizeof table, fde.lsda}, &fde, &sites, &handlers));
    assert_int_equal(sites.count, 1);
    assert_int_equal(handlers.actions.size, 0);
    vector_deinit(&sites);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_with_no_rule_for_the_return_address_survives),
        cmocka_unit_test(the_action_of_an_empty_call_site_is_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
