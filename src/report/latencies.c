/* Keeps a latency histogram as a sorted array of its used buckets. Once it has many calls, the gaps between those are
 * filled, so that a bucket is found without a search. */
#include "report/latencies.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/vector.h"
#include "recording/calls/latency.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_BITS 52
#define MAX_COUNT ((UINT64_C(1) << COUNT_BITS) - 1)

enum {
    MANY_CALLS = 1024
};

static void insert_entry(struct latencies *latencies, uint32_t index, uint64_t entry)
{
    if (latencies->count == latencies->capacity) {
        latencies->capacity = 2 * latencies->capacity + 1;
        latencies->buckets = reallocate(latencies->buckets, latencies->capacity, sizeof entry);
    }
    memmove(&latencies->buckets[index + 1], &latencies->buckets[index], (latencies->count++ - index) * sizeof entry);
    latencies->buckets[index] = entry;
}

static void fill_gaps(struct latencies *latencies)
{
    uint64_t first = latencies->buckets[0] >> COUNT_BITS;
    uint32_t count = (uint32_t)((latencies->buckets[latencies->count - 1] >> COUNT_BITS) - first + 1);
    uint64_t *buckets = allocate(count, sizeof *buckets);
    for (uint32_t i = 0; i < count; i++)
        buckets[i] = (first + i) << COUNT_BITS;
    for (uint32_t i = 0; i < latencies->count; i++)
        buckets[(latencies->buckets[i] >> COUNT_BITS) - first] = latencies->buckets[i];
    free(latencies->buckets);
    latencies->buckets = buckets;
    latencies->count = latencies->capacity = count;
}

/* The bucket's entry, which is added if it is new. */
static uint64_t *entry_of(struct latencies *latencies, uint64_t bucket)
{
    uint64_t index = latencies->count ? bucket - (latencies->buckets[0] >> COUNT_BITS) : 0;
    if (index < latencies->count && latencies->buckets[index] >> COUNT_BITS == bucket)
        return &latencies->buckets[index];
    index = count_keys_below(latencies->buckets, latencies->count, sizeof bucket, bucket << COUNT_BITS);
    if (index == latencies->count || latencies->buckets[index] >> COUNT_BITS != bucket)
        insert_entry(latencies, (uint32_t)index, bucket << COUNT_BITS);
    if (latencies->calls < MANY_CALLS)
        return &latencies->buckets[index];
    fill_gaps(latencies);
    return &latencies->buckets[bucket - (latencies->buckets[0] >> COUNT_BITS)];
}

/* Counts stop growing at MAX_COUNT, which only a damaged recording reaches. */
static void add_to_bucket(struct latencies *latencies, uint64_t bucket, uint64_t calls)
{
    calls = min_u64(calls, MAX_COUNT - latencies->calls);
    latencies->calls += calls;
    *entry_of(latencies, bucket) += calls;
}

void latencies_add(struct latencies *latencies, uint64_t duration, uint64_t calls)
{
    latencies->longest = max_u64(latencies->longest, duration);
    add_to_bucket(latencies, latency_bucket(duration), calls);
}

void latencies_merge(struct latencies *latencies, const struct latencies *other)
{
    latencies->longest = max_u64(latencies->longest, other->longest);
    for (uint32_t i = 0; i < other->count; i++)
        add_to_bucket(latencies, other->buckets[i] >> COUNT_BITS, other->buckets[i] & MAX_COUNT);
}

static uint64_t percentile(const struct latencies *latencies, uint32_t percent)
{
    uint64_t rank = (latencies->calls * percent + 99) / 100;
    uint64_t passed = 0;
    for (uint32_t i = 0; rank < latencies->calls && i < latencies->count; i++) {
        passed += latencies->buckets[i] & MAX_COUNT;
        if (passed >= rank)
            return min_u64(latency_bucket_middle((uint32_t)(latencies->buckets[i] >> COUNT_BITS)), latencies->longest);
    }
    return latencies->longest;
}

struct latency_figures latencies_figures(const struct latencies *latencies)
{
    return (struct latency_figures){percentile(latencies, 50), percentile(latencies, 99), latencies->longest};
}

void latencies_deinit(struct latencies *latencies)
{
    free(latencies->buckets);
    *latencies = (struct latencies){0};
}
