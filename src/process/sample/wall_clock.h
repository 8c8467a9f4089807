/* Accounts for the time that threads spend off the CPU, for --wall.
 *
 * A wait is measured rather than sampled: its stack is read once, and its length becomes as many samples as it has
 * periods. So a thread that stays blocked costs next to nothing. Under perf events, the kernel reports each context
 * switch (switches.c). Under ptrace, the scheduler's counts are polled (polled_threads.c). */
#pragma once

#include "process/sample/blocked.h"

enum {
    WAIT_CLASSES = 10 /* of short waits, by their length */
};

/* A wait that has ended in a turn on a CPU. Some of it was spent runnable. */
struct ended_wait {
    uint64_t start;
    uint64_t last_seen; /* the thread was still blocked then */
    uint64_t end;
    uint32_t node; /* or NO_INDEX if its stack was not seen */
};

struct wall_thread {
    uint32_t id;
    uint32_t process;
    enum sample_state state;
    uint64_t since;               /* when that state began; all times are on the monotonic clock */
    uint64_t owed[SAMPLE_STATES]; /* nanoseconds that did not yet make a whole sample */
    uint32_t running_node;        /* its last stack on a CPU; this and the other nodes may be NO_INDEX */
    uint32_t wait_node;           /* the last stack in which it was seen blocked */
    uint64_t seen_blocked;        /* when that was */
    struct scheduler_times times; /* as far as they are accounted for */
    uint64_t unsampled;           /* CPU time that no sample stands for */

    /* These serve under perf events. */
    uint32_t short_wait_nodes[WAIT_CLASSES]; /* the last stack that was seen for each class */
    VECTOR(struct ended_wait) ended_waits;
    bool is_listed; /* it is in `changed` */

    /* These serve under ptrace. */
    uint64_t polled;     /* when `times` were read */
    int64_t unexplained; /* the time until then that was neither running nor runnable, and is not yet in a sample */
};

/* To start, set `stacks` in a zeroed one. */
struct wall_clock {
    struct stack_collector *stacks;
    struct map threads;    /* by ID: a pointer to a struct wall_thread, or zero once it has ended */
    index_vector changed;  /* under perf events: the IDs of threads that need a look, the oldest first */
    bool is_kernel_hidden; /* perf events give no samples of time in the kernel */
    bool was_forbidden;    /* some thread's stack could not be read for lack of permission */
};

/* The thread with this ID; NULL if there is none. */
struct wall_thread *wall_clock_find(const struct wall_clock *clock, uint32_t id);

/* Adds a thread that is in `state` from `time` on. */
struct wall_thread *wall_clock_add(struct wall_clock *clock, uint32_t process, uint32_t id, enum sample_state state,
                                   uint64_t time);
void wall_clock_remove(struct wall_clock *clock, struct wall_thread *thread);

/* Turns a stretch of the thread's time into samples of `node`, or with NO_INDEX into those of a cut stack. */
void wall_clock_charge(struct wall_clock *clock, struct wall_thread *thread, enum sample_state state, uint32_t node,
                       uint64_t start, uint64_t length);

/* Looks whether the thread is blocked, and if so sets its `wait_node` and `seen_blocked`, and gives its times. */
enum look_result wall_clock_look(struct wall_clock *clock, struct wall_thread *thread, struct scheduler_times *times);

void wall_clock_deinit(struct wall_clock *clock);

/* Under perf events. Pass in each thread that is there at the start, each event but the samples, and each sample's
 * stack. Call switches_settle whenever the events so far are in, and switches_finish at the end. */
void switches_add_thread(struct wall_clock *clock, uint32_t process, uint32_t id);
void switches_take_event(struct wall_clock *clock, const struct perf_event_header *header, struct span body,
                         uint64_t time);
void switches_take_sample(struct wall_clock *clock, const struct perf_sample *sample, uint32_t node);
void switches_settle(struct wall_clock *clock);
void switches_finish(struct wall_clock *clock);

/* Under ptrace. polled_thread_has_stirred tells cheaply whether the thread may have run since it was seen blocked. If
 * so, poll_thread brings it up to date, and returns whether it is on a CPU or wants one. */
struct wall_thread *polled_thread_add(struct wall_clock *clock, uint32_t process, uint32_t id);
bool polled_thread_has_stirred(const struct wall_thread *thread);
bool poll_thread(struct wall_clock *clock, struct wall_thread *thread);

/* Takes note that the thread is in a ptrace stop. `node` is its stack if that was walked, or else NO_INDEX. */
void polled_thread_stopped(struct wall_clock *clock, struct wall_thread *thread, uint32_t node);

/* Accounts for the rest of the thread's time, and removes it. */
void polled_thread_finish(struct wall_clock *clock, struct wall_thread *thread);
