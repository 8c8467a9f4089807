/* Reads perf.data, as `perf record` writes it to a file or to a pipe, compressed or not. */
#pragma once

#include "recording/perf/perf_event.h"

/* Receives a file's samples. A sample is valid only during the call of `take`. */
struct perf_visitor {
    struct process_table *processes; /* the reader keeps it up to date, so that it is right for each sample */
    void *context;
    void (*take)(void *context, const struct perf_event_attr *attributes, const struct perf_sample *sample);
};

bool is_perf_file(const char *path);

/* Passes samples to the visitor in the order of time, but for those that wait for a deferred call chain. If several
 * events were recorded, such as cycles and cache misses, only the first one's samples are passed. */
struct error *perf_file_read(struct span file, const struct perf_visitor *visitor);

/* The nanoseconds that a sample stands for; zero if they were not taken by time. */
uint64_t perf_sampling_period(const struct perf_event_attr *attributes);
