/* Compares events by their names where the file has those, and otherwise by their attributes. */
#include "recording/perf/hybrid.h"

#include <stdint.h>
#include <string.h>

static bool event_is_dummy(const struct described_event *event)
{
    return event->attributes.type == PERF_TYPE_SOFTWARE && event->attributes.config == PERF_COUNT_SW_DUMMY;
}

/* A generic event names its PMU in the high half of its config. Any other has the PMU's number as its type. */
static uint32_t pmu_of(const struct perf_event_attr *attributes)
{
    bool is_generic = attributes->type == PERF_TYPE_HARDWARE || attributes->type == PERF_TYPE_HW_CACHE;
    return is_generic ? (uint32_t)(attributes->config >> 32) : attributes->type;
}

/* Finds "cycles" in "cpu_atom/cycles/P" or in "cycles:P", and returns its length. */
static size_t find_bare_name(const char **name)
{
    const char *slash = strchr(*name, '/');
    if (!slash || strncmp(*name, "cpu_", strlen("cpu_")) != 0)
        return strcspn(*name, ":");
    *name = slash + 1;
    return strcspn(*name, "/:");
}

static bool have_one_name(const char *a, const char *b)
{
    size_t length = find_bare_name(&a);
    return length == find_bare_name(&b) && strncmp(a, b, length) == 0;
}

/* The kernel gives the big cores the type PERF_TYPE_RAW, and numbers the other PMUs as they register. An event's code
 * differs from core to core, so the best signs are that perf set both up alike, or that both select the same event. */
static bool look_like_twins(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
    bool are_on_cores = (a->type == PERF_TYPE_RAW || a->type >= PERF_TYPE_MAX) &&
                        (b->type == PERF_TYPE_RAW || b->type >= PERF_TYPE_MAX);
    bool have_one_rate = a->freq == b->freq && a->sample_period == b->sample_period;
    return are_on_cores && (have_one_rate || (uint8_t)a->config == (uint8_t)b->config);
}

static bool events_count_alike(const struct described_event *first, const struct described_event *other)
{
    const struct perf_event_attr *a = &first->attributes;
    const struct perf_event_attr *b = &other->attributes;
    if (a->type == b->type && (uint32_t)a->config == (uint32_t)b->config)
        return true;
    if (pmu_of(a) == pmu_of(b) || a->type == PERF_TYPE_SOFTWARE || b->type == PERF_TYPE_SOFTWARE ||
        a->type == PERF_TYPE_TRACEPOINT || b->type == PERF_TYPE_TRACEPOINT)
        return false;
    return first->name && other->name ? have_one_name(first->name, other->name) : look_like_twins(a, b);
}

bool counts_as_first_event(const struct described_event *events, const struct described_event *event)
{
    const struct described_event *first = events;
    while (first < event && event_is_dummy(first))
        first++;
    if (event_is_dummy(first) || !events_count_alike(first, event))
        return false;
    /* An event has only one twin on each other PMU, though later ones there may be set up alike. */
    uint32_t pmu = pmu_of(&event->attributes);
    for (const struct described_event *earlier = first; earlier < event; earlier++)
        if (pmu != pmu_of(&first->attributes) && pmu == pmu_of(&earlier->attributes) &&
            events_count_alike(first, earlier))
            return false;
    return true;
}
