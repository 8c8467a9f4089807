/* The table of item kinds is complete, and its rows agree with themselves. */
#include "rewrite/plan/items.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void every_kind_has_a_row(void **unused)
{
    (void)unused;
    for (size_t kind = 0; kind < ITEM_KINDS; kind++)
        assert_int_not_equal(item_infos[kind].payload, 0);
}

/* The emitter reads `original.size` of an item that keeps its size. */
static void only_original_items_keep_their_size(void **unused)
{
    (void)unused;
    for (struct item item = {0}; item.kind < ITEM_KINDS; item.kind++)
        assert_true(item_is_original(&item) || !item_has_trait(&item, ITEM_KEEPS_SIZE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_has_a_row),
        cmocka_unit_test(only_original_items_keep_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
