/* The rules of the verdicts. A setting must be shown to help, while a file must be shown not to. */
#include "jobs/tune/verdict.h"

#include <stdbool.h>

static const double QUANTILE_99 = 2.576;
static const double QUANTILE_80 = 1.282;

static const double LEAST_GAIN = 0.01;   /* less is not worth a setting */
static const double NOTABLE_GAIN = 0.03; /* this much would be a pity to lose */
static const double LARGE_GAIN = 0.05;   /* while this much is possible, measuring goes on for longer */

enum {
    ENOUGH_TO_KEEP_FILE = 12 /* pairs */
};

enum gain_verdict judge_setting(const double *ratios, size_t count, enum urgency urgency)
{
    const struct estimate usual = estimate_ratio(ratios, count);
    const struct estimate strict = estimate_ratio_with(QUANTILE_99, ratios, count);
    if (usual.value >= 1 + LEAST_GAIN && (urgency == URGENCY_NONE ? strict : usual).low > 1)
        return VERDICT_PAYS;
    if (strict.high < 1 + LEAST_GAIN)
        return VERDICT_USELESS;
    if (usual.value < 1 + LEAST_GAIN / 2 && usual.high < 1 + NOTABLE_GAIN)
        return VERDICT_UNPROVEN;
    if (urgency == URGENCY_NONE || (urgency == URGENCY_LATE && usual.high >= 1 + LARGE_GAIN))
        return VERDICT_OPEN;
    const bool is_likely = usual.value >= 1 + NOTABLE_GAIN && estimate_ratio_with(QUANTILE_80, ratios, count).low > 1;
    return is_likely ? VERDICT_LIKELY : VERDICT_UNPROVEN;
}

enum gain_verdict judge_file(const double *ratios, size_t count, double share, enum urgency urgency)
{
    const struct estimate strict = estimate_ratio_with(QUANTILE_99, ratios, count);
    const bool seems_useless = strict.value < 1 + LEAST_GAIN * share;
    if (seems_useless && strict.high < 1 + 2 * LEAST_GAIN * share)
        return VERDICT_USELESS;
    if (strict.low > 1)
        return VERDICT_PAYS;
    return urgency == URGENCY_NONE && (seems_useless || count < ENOUGH_TO_KEEP_FILE) ? VERDICT_OPEN : VERDICT_UNPROVEN;
}
