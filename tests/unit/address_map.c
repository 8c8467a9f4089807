/* Writes address maps and reads them back. tests/formats has the maps that earlier versions wrote. */
#include "binary/elf/origin.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Returns a map of one group, in which copies of six bytes alternate with branches of two. */
static byte_buffer regular_map(uint64_t count)
{
    origin_range_vector ranges = {0};
    struct origin_group group;
    byte_buffer map = {0};
    for (uint64_t i = 0; i < count; i++) {
        vector_push(&ranges, (struct origin_range){0x900000 + 8 * i, 0x1000 + 8 * i, 6, true});
        vector_push(&ranges, (struct origin_range){0x900006 + 8 * i, 0x1006 + 8 * i, 2, false});
    }
    origin_group_init(&ranges, &group);
    origin_map_write(&(origin_group_vector){&group, 1}, &map);
    origin_group_deinit(&group);
    vector_deinit(&ranges);
    return map;
}

static void a_map_that_shrinks_greatly_is_read(void **unused)
{
    (void)unused;
    byte_buffer map = regular_map(100000);
    origin_range_vector ranges = {0};
    assert_in_range(map.count, 1, 4000);
    assert_true(origin_map_read(buffer_span(&map, 0), &ranges));
    assert_int_equal(ranges.count, 200000);
    assert_int_equal(origin_of(&ranges, 0x980003), 0x81003);
    assert_int_equal(origin_of(&ranges, 0x980007), 0x81006);
    vector_deinit(&ranges);
    vector_deinit(&map);
}

static void a_cut_or_later_map_is_refused(void **unused)
{
    (void)unused;
    byte_buffer map = regular_map(10);
    origin_range_vector ranges = {0};
    for (size_t size = 1; size < map.count; size++)
        assert_false(origin_map_read((struct span){map.items, size}, &ranges));
    map.items[1]++;
    assert_false(origin_map_read(buffer_span(&map, 0), &ranges));
    vector_deinit(&ranges);
    vector_deinit(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_that_shrinks_greatly_is_read),
        cmocka_unit_test(a_cut_or_later_map_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
