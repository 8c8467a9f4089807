/* Reads the stack of a thread that is blocked, as a rule without stopping it. A stop would make some system calls fail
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

/* The frame pointer that a stop has shown at some place in a thread's stack. It holds if the thread waits there again.
 */
struct known_frame_pointer {
    uint64_t stack;
    uint64_t address;
    uint64_t value;
};

/* One look at a thread. The caller sets the fields up to `known`. */
struct look {
    uint32_t process;
    uint32_t thread;
    bool is_traced;                    /* Graft has seized it already */
    bool has_just_blocked;             /* a timeout that started afresh would be longer by next to nothing */
    struct known_frame_pointer *known; /* the thread's; it starts zeroed */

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
