/* The buckets of a latency histogram, which the runtime and the reports share. Freestanding.
 *
 * Each power of two is cut into LATENCY_STEPS equal buckets, and each duration below 2 * LATENCY_STEPS has a bucket of
 * its own. So a bucket is at most 1/32 as wide as its durations are long, and its middle is within 1.6% of them all.
 * The unit is the caller's: nanoseconds, or ticks. */
#pragma once

#include <stdint.h>

enum {
    LATENCY_STEP_BITS = 5,
    LATENCY_STEPS = 1 << LATENCY_STEP_BITS,
    LATENCY_BUCKETS = (64 - LATENCY_STEP_BITS + 1) * LATENCY_STEPS,
};

static inline uint32_t latency_bucket(uint64_t duration)
{
    uint32_t shift = 63 - LATENCY_STEP_BITS - (uint32_t)__builtin_clzll(duration | LATENCY_STEPS);
    return shift * LATENCY_STEPS + (uint32_t)(duration >> shift);
}

/* The duration that stands for a bucket, which must be below LATENCY_BUCKETS. */
static inline uint64_t latency_bucket_middle(uint32_t bucket)
{
    uint32_t shift = bucket < LATENCY_STEPS ? 0 : bucket / LATENCY_STEPS - 1;
    return ((uint64_t)(bucket - shift * LATENCY_STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}
