/* Estimates a speed-up, with its confidence interval, from noisy pairs of measurements. */
#pragma once

#include <stddef.h>

/* Five ratios all fall on one side of the truth in 6% of cases, so they cannot give a 95% interval. */
enum {
    FEWEST_RATIOS_FOR_INTERVAL = 6
};

struct estimate {
    double value;
    double low; /* the 95% confidence interval */
    double high;
};

/* The Hodges-Lehmann estimate of some positive ratios, with Wilcoxon's interval. Unlike a mean, it is hardly moved by
 * the few runs that something else disturbed. With too few ratios, the interval is merely their range. */
struct estimate estimate_ratio(const double *ratios, size_t count);

/* The same with another confidence, which is given as a quantile of the normal distribution: 1.96 stands for 95%. */
struct estimate estimate_ratio_with(double quantile, const double *ratios, size_t count);
