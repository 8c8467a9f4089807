/* Tests the solver that infers counts from samples. Given the weights that a known flow would produce, it must find
 * that flow again. */
#include "rewrite/profile/circulation.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_conserved(const arc_vector *arcs, uint32_t node_count)
{
    for (uint32_t node = 0; node < node_count; node++) {
        double balance = 0;
        vector_for_each (arc, arcs) {
            assert_true(arc->flow > 0);
            balance += arc->flow * ((arc->to == node) - (arc->from == node));
        }
        assert_float_equal(balance, 0, 1e-3);
    }
}

/* A loop round a diamond, of which one arm and the way out were never observed. */
static void fills_in_what_was_not_seen(void **state)
{
    (void)state;
    const struct arc given[] = {{0, 1, 100, 10}, {1, 2, 10000, 10}, {2, 3, 9000, 10}, {2, 3, 1e-3, 0},
                                {3, 4, 5000, 5}, {4, 1, 1e-3, 0},   {4, 0, 1e-3, 0}};
    const double expected[] = {10, 1000, 900, 100, 1000, 990, 10};
    arc_vector arcs = {0};
    for (size_t i = 0; i < 7; i++)
        vector_push(&arcs, given[i]);
    circulate(&arcs, 5);
    expect_conserved(&arcs, 5);
    for (size_t i = 0; i < 7; i++)
        assert_float_equal(arcs.items[i].flow, expected[i], expected[i] / 50);
    vector_deinit(&arcs);
}

static void ties_in_what_is_cut_off(void **state)
{
    (void)state;
    arc_vector arcs = {0};
    vector_push(&arcs, (struct arc){1, 2, 500, 5}); /* an endless loop that nothing leads to */
    vector_push(&arcs, (struct arc){2, 1, 1e-3, 0});
    circulate(&arcs, 4);
    expect_conserved(&arcs, 4);
    assert_float_equal(arcs.items[0].flow, 100, 2);
    vector_deinit(&arcs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fills_in_what_was_not_seen),
                                       cmocka_unit_test(ties_in_what_is_cut_off)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
