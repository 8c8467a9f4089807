#pragma once

#include <stddef.h>

struct estimate {
    double value;
    double low; /* the 95% confidence interval */
    double high;
};

/* The typical one of some positive ratios, by Hodges and Lehmann, with Wilcoxon's interval. Unlike a mean, it is
 * hardly moved by the few runs that something else disturbed. With fewer than six, the interval is their range. */
struct estimate estimate_ratio(const double *ratios, size_t count);
