/* Reads the stack of a thread that is blocked, without stopping it. A stop would make some system calls fail
 * with EINTR, and start the timeouts of others afresh. */
#pragma once

#include "process/sample/stacks.h"

/* What the scheduler has counted for a thread. Both times are exact only while the thread is blocked or stopped. */
struct scheduler_times {
    uint64_t running; /* in nanoseconds, as is the next */
    uint64_t runnable;
    uint64_t turns; /* how often it was given a CPU */
};

/* Returns false, and zeros, if the thread is gone or the kernel does not count. */
bool read_scheduler_times(uint32_t thread, struct scheduler_times *times);

/* Whether the thread is blocked in a call that a stop might cut short, or whose timeout it would start afresh. */
bool thread_would_notice_stop(uint32_t thread);

/* One look at a thread. The caller sets the first two fields. */
struct look {
    uint32_t process;
    uint32_t thread;

    uint32_t node; /* the stack, in the sample set */
    uint64_t time; /* a time on the monotonic clock at which the thread was blocked there */
    struct scheduler_times times;
};

enum look_result {
    LOOK_BLOCKED,
    LOOK_AWAKE, /* it was not blocked, or woke while its stack was read */
    LOOK_ENDED,
    LOOK_FORBIDDEN,
};

enum look_result look_at_thread(struct stack_collector *collector, struct look *look);
