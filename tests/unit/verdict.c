/* Tests the verdicts of --tune on simulated machines, with the looks that a race takes. */
#include "jobs/tune/verdict.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    RACES = 200,
    LATE_PAIRS = 13,
    LAST_PAIRS = 42,
};

/* Normal noise, by Box and Muller. */
static double noise(unsigned short *seed)
{
    const double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

static enum gain_verdict race(double speedup, double deviation, bool is_file, unsigned short *seed)
{
    double ratios[LAST_PAIRS];
    for (size_t i = 0; i < LAST_PAIRS; i++)
        ratios[i] = speedup * exp(deviation * noise(seed));
    enum gain_verdict verdict = VERDICT_OPEN;
    for (size_t pairs = FEWEST_RATIOS_FOR_INTERVAL; verdict == VERDICT_OPEN; pairs += pairs / 2) {
        assert_in_range(pairs, 1, LAST_PAIRS);
        const enum urgency urgency = pairs == LAST_PAIRS   ? URGENCY_LAST
                                     : pairs >= LATE_PAIRS ? URGENCY_LATE
                                                           : URGENCY_NONE;
        verdict = is_file ? judge_file(ratios, pairs, 1, urgency) : judge_setting(ratios, pairs, urgency);
    }
    return verdict;
}

/* In how many of a hundred races a setting is kept, or a file is dropped. */
static size_t percent_acted_on(double speedup, double deviation, bool is_file)
{
    unsigned short seed[3] = {1, 2, 3};
    size_t count = 0;
    for (size_t i = 0; i < RACES; i++) {
        const enum gain_verdict verdict = race(speedup, deviation, is_file, seed);
        count += is_file ? verdict == VERDICT_USELESS : verdict == VERDICT_PAYS || verdict == VERDICT_LIKELY;
    }
    return 100 * count / RACES;
}

static void noise_does_not_lose_a_real_gain(void **state)
{
    (void)state;
    assert_in_range(percent_acted_on(1.08, 0.1, false), 97, 100);
    assert_in_range(percent_acted_on(1.02, 0.01, false), 97, 100);
}

static void noise_is_seldom_taken_for_a_gain(void **state)
{
    (void)state;
    assert_in_range(percent_acted_on(1, 0.1, false), 0, 10);
    assert_in_range(percent_acted_on(1, 0.01, false), 0, 2);
}

static void only_a_file_that_is_shown_useless_is_dropped(void **state)
{
    (void)state;
    assert_in_range(percent_acted_on(1.04, 0.1, true), 0, 2);
    assert_in_range(percent_acted_on(1, 0.01, true), 95, 100);
    assert_in_range(percent_acted_on(0.9, 0.05, true), 95, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_does_not_lose_a_real_gain),
        cmocka_unit_test(noise_is_seldom_taken_for_a_gain),
        cmocka_unit_test(only_a_file_that_is_shown_useless_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
