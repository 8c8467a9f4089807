/* Branch relaxation, on random runs of code and on the worst one. */
#include "rewrite/emit/relax.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SEEDS = 2000,
    MAX_PIECES = 200,
    SHORT_SIZE = 2,
    LONG_SIZE = 5,
};

static struct relax_piece jump(uint32_t fixed_size, uint32_t target)
{
    return (struct relax_piece){fixed_size, target, .short_size = SHORT_SIZE, .long_size = LONG_SIZE};
}

/* Targets are near, so that many branches are close to their limit. */
static size_t random_run(uint64_t state, struct relax_piece *pieces)
{
    size_t count = 1 + random_next(&state) % MAX_PIECES;
    for (size_t i = 0; i < count; i++) {
        uint64_t target = i + random_next(&state) % 25 - 12;
        pieces[i] = jump((uint32_t)(random_next(&state) % 24), target < count ? (uint32_t)target : NO_INDEX);
        pieces[i].long_size += random_next(&state) % 2;
        if (random_next(&state) % 8 == 0)
            pieces[i].short_size = pieces[i].long_size = 0;
    }
    return count;
}

static int64_t distance_of(const struct relax_piece *pieces, size_t index)
{
    return (int64_t)pieces[pieces[index].target].offset - relax_piece_end(&pieces[index]);
}

static void assert_sound(const struct relax_piece *pieces, size_t count, uint32_t size)
{
    uint32_t end = 0;
    for (size_t i = 0; i < count; i++) {
        const struct relax_piece *piece = &pieces[i];
        assert_int_equal(piece->offset, end);
        end = piece->offset + piece->fixed_size + (piece->is_short ? piece->short_size : piece->long_size);
        if (piece->is_short) {
            assert_int_not_equal(piece->target, NO_INDEX);
            assert_true(fits_i8(distance_of(pieces, i)));
        }
    }
    assert_int_equal(size, end);
}

static void short_branches_reach_and_pieces_abut(void **unused)
{
    (void)unused;
    struct relax_piece pieces[MAX_PIECES];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        size_t count = random_run(seed, pieces);
        assert_sound(pieces, count, relax(pieces, count));
    }
}

static void no_branch_is_long_without_need(void **unused)
{
    (void)unused;
    struct relax_piece pieces[MAX_PIECES];
    size_t long_branches = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        size_t count = random_run(seed, pieces);
        assert_sound(pieces, count, relax(pieces, count));
        for (size_t i = 0; i < count; i++) {
            if (pieces[i].is_short || !pieces[i].long_size || pieces[i].target == NO_INDEX)
                continue;
            int64_t saving = pieces[i].target <= i ? pieces[i].long_size - pieces[i].short_size : 0;
            assert_false(fits_i8(distance_of(pieces, i) + saving));
            long_branches++;
        }
    }
    assert_true(long_branches > SEEDS);
}

static bool first_is_short(struct relax_piece first, struct relax_piece second)
{
    struct relax_piece pieces[] = {first, second, {0}};
    relax(pieces, COUNT_OF(pieces));
    return pieces[0].is_short;
}

static void the_limits_are_exact(void **unused)
{
    (void)unused;
    assert_true(first_is_short(jump(0, 2), (struct relax_piece){.fixed_size = INT8_MAX}));
    assert_false(first_is_short(jump(0, 2), (struct relax_piece){.fixed_size = INT8_MAX + 1}));
    assert_true(first_is_short(jump(-INT8_MIN - SHORT_SIZE, 0), (struct relax_piece){0}));
    assert_false(first_is_short(jump(-INT8_MIN - SHORT_SIZE + 1, 0), (struct relax_piece){0}));
}

/* Each branch just reaches over the next, so the last one's growth runs back through all, one a round. */
static void a_chain_of_growth_ends_sound(void **unused)
{
    (void)unused;
    struct relax_piece pieces[MAX_PIECES];
    for (uint32_t i = 0; i < MAX_PIECES; i++)
        pieces[i] = jump(INT8_MAX - SHORT_SIZE, i + 2 < MAX_PIECES ? i + 2 : NO_INDEX);
    assert_sound(pieces, MAX_PIECES, relax(pieces, MAX_PIECES));
    assert_false(pieces[0].is_short);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_branches_reach_and_pieces_abut),
        cmocka_unit_test(no_branch_is_long_without_need),
        cmocka_unit_test(the_limits_are_exact),
        cmocka_unit_test(a_chain_of_growth_ends_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
