/* Tells which of a perf.data file's events count the same thing. A processor with several kinds of core has a
 * performance monitoring unit (PMU) for each kind, so perf opens one event for each where the user named one. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

struct described_event {
    struct perf_event_attr attributes;
    char *name; /* such as "cpu_core/cycles/P"; NULL if the file does not say */
};

/* Whether `event`, which is one of `events`, is the first of them, dummies aside, or that event on another kind of
 * core. */
bool counts_as_first_event(const struct described_event *events, const struct described_event *event);
