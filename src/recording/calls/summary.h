/* Reads the summary of one thread of a recording that was made with --summary. */
#pragma once

#include "recording/calls/calls.h"
#include "recording/calls/summary_format.h"

/* The table is whole: it has the events of the thread's last buffer too, and the calls that were still open. Each of
 * its rows refers to an earlier chain, but a function's number may be one that no module has. */
struct thread_summary {
    struct summary_row *rows;
    uint32_t row_count;
    uint64_t cpu_time; /* that the thread used, in the course of `cpu_span` nanoseconds */
    uint64_t cpu_span; /* zero if it is not known */
};

/* `bytes` are the thread's file. The summary needs thread_summary_deinit even after a failure. */
struct error *thread_summary_read(const struct traced_process *process, struct span bytes,
                                  struct thread_summary *summary);
void thread_summary_deinit(struct thread_summary *summary);
