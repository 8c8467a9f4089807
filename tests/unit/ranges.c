/* Lists the ranges of data that overlap some addresses. */
#include "report/simulate/ranges.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A short query goes through its own pages, and a long one through those of the set. */
static void a_range_on_two_pages_is_listed_once(void **unused)
{
    (void)unused;
    struct range_set set = {0};
    range_set_add(&set, (struct extent){.start = 0x10ff0, .size = 0x40});
    for (uint64_t size = 1; size < 1 << 24; size *= 16) {
        extent_vector overlaps = {0};
        range_set_list(&set, 0x11010, size, &overlaps);
        assert_int_equal(overlaps.count, 1);
        vector_deinit(&overlaps);
    }
    range_set_deinit(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_range_on_two_pages_is_listed_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
