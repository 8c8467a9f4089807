/* Keeps a latency histogram as a sorted array of its used buckets. */
#include "report/latencies.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/calls/latency.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_BITS 52
#define MAX_COUNT ((UINT64_C(1) << COUNT_BITS) - 1)

/* The index of the first entry that is not below `key`. This runs for every call of a recording, and durations are hard
 * to predict, so the search has no branch that depends on them. */
static uint32_t find_entry(const struct latencies *latencies, uint64_t key)
{
    uint32_t first = 0;
    for (uint32_t count = latencies->count; count > 1; count -= count / 2)
        first += latencies->buckets[first + count / 2] < key ? count / 2 : 0;
    return latencies->count ? first + (latencies->buckets[first] < key) : 0;
}

static void insert_entry(struct latencies *latencies, uint32_t index, uint64_t entry)
{
    if (latencies->count == latencies->capacity) {
        latencies->capacity = 2 * latencies->capacity + 1;
        latencies->buckets = reallocate(latencies->buckets, latencies->capacity, sizeof entry);
    }
    memmove(&latencies->buckets[index + 1], &latencies->buckets[index], (latencies->count++ - index) * sizeof entry);
    latencies->buckets[index] = entry;
}

static void add_to_bucket(struct latencies *latencies, uint64_t bucket, uint64_t calls)
{
    uint32_t index = find_entry(latencies, bucket << COUNT_BITS);
    if (index == latencies->count || latencies->buckets[index] >> COUNT_BITS != bucket)
        insert_entry(latencies, index, bucket << COUNT_BITS);
    latencies->buckets[index] += min_u64(calls, MAX_COUNT - (latencies->buckets[index] & MAX_COUNT));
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
    uint64_t calls = 0;
    for (uint32_t i = 0; i < latencies->count; i++)
        calls += latencies->buckets[i] & MAX_COUNT;
    uint64_t rank = calls / 100 * percent + (calls % 100 * percent + 99) / 100;
    uint64_t passed = 0;
    for (uint32_t i = 0; rank < calls && i < latencies->count; i++) {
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
