/* perf.data, as `perf record` writes it to a file or to a pipe, compressed or not. */
#pragma once

#include "recording/perf/perf_event.h"

struct perf_visitor {
    struct process_table *processes; /* is up to date at each sample */
    void *context;
    void (*take)(void *context, const struct perf_event_attr *attributes, const struct perf_sample *sample);
};

bool is_perf_file(const char *path);

/* Gives the samples of the file's first event, in the order of time. */
struct error *perf_file_read(struct span file, const struct perf_visitor *visitor);

/* The nanoseconds that a sample stands for; zero if they were not taken by time. */
uint64_t perf_sampling_period(const struct perf_event_attr *attributes);
