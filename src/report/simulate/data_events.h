/* The part of the data tracker that applies RECORD_DATA records. Private to this folder. */
#pragma once

#include "report/simulate/data.h"

/* One thread's records are being taken. */
struct tracking {
    struct data_tracker *tracker;
    const struct memory_thread *source;
    struct tracked_thread *thread;
    struct address_space *space;
    bool is_in_allocator;
    bool is_counted; /* the warm-up is over */
};

/* `group` is the first record of one; see recording/memory/data_format.h. */
void take_data_group(const struct tracking *tracking, const struct trace_record *group);

static inline bool has_other_threads(const struct tracking *tracking)
{
    return tracking->thread->process->thread_count > 1;
}
