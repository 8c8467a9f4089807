/* Tests the job of `graft compare` with several candidates, which its command line cannot give. */
#include "jobs/compare/compare.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void a_candidate_that_differs_drops_out_alone(void **state)
{
    (void)state;
    char *const command[] = {(char *)"/bin/true", NULL};
    struct lineup lineup = {0};
    assert_non_null(freopen("/dev/null", "r", stdin));
    assert_null(side_add_original(lineup_add_side(&lineup, "old"), "/bin/true"));
    assert_null(side_add_candidate(lineup_add_side(&lineup, "wrong"), "/bin/false"));
    assert_null(side_add_candidate(lineup_add_side(&lineup, "right"), "/bin/true"));

    struct comparison comparison;
    assert_null(compare(&(struct compare_options){&lineup, {.workload = {command}}, .pairs = 4}, &comparison));
    const struct side_result *sides = comparison.sides.items;
    assert_int_equal(comparison.sides.count, 3);
    assert_string_equal(sides[1].difference, "the exit status (0 and 1) differs between the two files");
    assert_int_equal(sides[1].pairs, 1);
    assert_null(sides[2].difference);
    assert_int_equal(sides[2].pairs, 4);
    assert_true(sides[2].typical[MEASURE_PEAK_BYTES] > 0 && sides[2].typical[MEASURE_PAGE_FAULTS] > 0);
    assert_null(getenv("GRAFT_SIDE"));
    comparison_deinit(&comparison);
    lineup_deinit(&lineup);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_candidate_that_differs_drops_out_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
