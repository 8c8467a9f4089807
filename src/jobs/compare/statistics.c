/* Works on the geometric means of all pairs of ratios, which are the Walsh averages of their logarithms. */
#include "jobs/compare/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

#define NORMAL_QUANTILE_95 1.96

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

struct estimate estimate_ratio_with(double quantile, const double *ratios, size_t count)
{
    if (!count) /* a difference was found before any pair was complete */
        return (struct estimate){0};
    size_t total = count * (count + 1) / 2;
    double *means = allocate(total, sizeof *means);
    for (size_t i = 0, next = 0; i < count; i++)
        for (size_t j = i; j < count; j++)
            means[next++] = sqrt(ratios[i] * ratios[j]);
    qsort(means, total, sizeof *means, compare_numbers);

    double spread = sqrt((double)total * (double)(2 * count + 1) / 12);
    size_t outside = (size_t)fmax(0, (double)total / 2 - quantile * spread - 0.5);
    struct estimate estimate = {sqrt(means[(total - 1) / 2] * means[total / 2]), means[outside],
                                means[total - 1 - outside]};
    free(means);
    return estimate;
}

struct estimate estimate_ratio(const double *ratios, size_t count)
{
    return estimate_ratio_with(NORMAL_QUANTILE_95, ratios, count);
}
