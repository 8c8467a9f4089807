/* Tells which of a perf.data file's events count the same thing. A processor with several kinds of core has a
 * performance monitoring unit (PMU) for each kind, so perf opens one event for each where the user named one. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

struct described_event {
    struct perf_event_attr attributes;
    char *name; /* such as "cpu_core/cycles/P"; NULL if the file does not say */
};

/* Whether the event only carries records of mappings and the like. */
bool event_is_dummy(const struct described_event *event);

/* Whether `other` counts what `first` does, be it on another kind of core. */
bool events_count_alike(const struct described_event *first, const struct described_event *other);
