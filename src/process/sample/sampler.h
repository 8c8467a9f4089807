/* Samples the stacks of a process, its threads and its children, by their CPU time, or by the wall clock.
 *
 * The kernel's cpu-clock does that without touching them. Where perf events are forbidden, ptrace stops each running
 * thread for a moment instead. Neither puts code or a signal into the program. */
#pragma once

#include "process/sample/bulk_calls.h"
#include "process/sample/wall_clock.h"
#include "process/watch.h"

/* The ring buffer through which the kernel delivers one CPU's perf events. */
struct sample_ring {
    int descriptor;
    struct perf_event_mmap_page *page;
    size_t size; /* of the data behind that page */
};

/* A thread that is sampled by ptrace. */
struct traced_thread {
    uint64_t id;
    uint64_t sampled_time; /* the CPU time that its samples stand for */
    uint32_t process;
    bool is_wanted; /* it was interrupted for a sample */
    struct bulk_call bulk;
};

struct sampler {
    struct stack_collector stacks;
    uint64_t period; /* nanoseconds of CPU time for each sample */
    bool uses_ptrace;
    struct perf_event_attr attributes;
    VECTOR(struct sample_ring) rings;     /* one for each CPU */
    index_vector descriptors;             /* of all perf events */
    VECTOR(struct traced_thread) threads; /* under ptrace; sorted by ID */
    struct wall_clock wall;               /* used if the sample set's `is_wall` is set */
    size_t next_idle;                     /* under ptrace: where in `threads` the polling of blocked ones goes on */
};

/* `frequency` is in samples for each second of CPU time. The sampler may not move, and only one may exist at a time;
 * see stack_collector_init. */
void sampler_init(uint64_t frequency, struct sampler *sampler);

/* Has the sampler take threads that are off the CPU too. Call it before sampler_start. */
void sampler_use_wall_clock(struct sampler *sampler);

void sampler_deinit(struct sampler *sampler);

/* Starts to sample a process. With `awaits_exec`, it is a child that has not run exec yet, and perf events start
 * there. */
struct error *sampler_start(struct sampler *sampler, pid_t process, bool awaits_exec);

/* Collects samples into `stacks` until the watch ends. */
void sampler_run(struct sampler *sampler, struct watch *watch);

/* What sampler_start and sampler_run do where perf events are forbidden. Only sampler.c calls these. */
struct error *stopping_sampler_start(struct sampler *sampler, pid_t process);
void stopping_sampler_run(struct sampler *sampler, struct watch *watch);
