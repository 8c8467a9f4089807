/* Decides from noisy pairs of runs whether a change pays.
 *
 * The pairs are looked at several times as they come in, and each look is another chance to be fooled. So an early
 * verdict needs 99% confidence, and only a late one makes do with less. */
#pragma once

#include "jobs/compare/statistics.h"

enum gain_verdict {
    VERDICT_OPEN, /* more pairs are needed */
    VERDICT_PAYS,
    VERDICT_LIKELY,   /* the gain seems large, but time ran out before it was proved */
    VERDICT_UNPROVEN, /* no gain was shown, and none was ruled out */
    VERDICT_USELESS,  /* it was shown not to help */
};

enum urgency {
    URGENCY_NONE,
    URGENCY_LATE, /* only a question with much at stake may stay open */
    URGENCY_LAST, /* none may */
};

/* Each ratio says how many times better one run with the change was than one without. There must be at least
 * FEWEST_RATIOS_FOR_INTERVAL of them. */
enum gain_verdict judge_setting(const double *ratios, size_t count, enum urgency urgency);

/* The same for optimizing a file that has this share of the time, and so can gain only in proportion. */
enum gain_verdict judge_file(const double *ratios, size_t count, double share, enum urgency urgency);
