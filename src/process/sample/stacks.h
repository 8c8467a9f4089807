/* Turns samples of other processes into stacks, with the unwinder's core and the files that those have mapped. The
 * samples come from the sampler or from a perf.data file. The caller keeps `processes` up to date, passes in each
 * sample, and finally calls collect_functions. One thread does all of that. */
#pragma once

#include "binary/elf/origin.h"
#include "process/sample/inferred_frames.h"
#include "recording/perf/perf_event.h"
#include "recording/samples/samples.h"
#include "unwind/walk.h"

/* A file that a sampled process has mapped. */
struct code_file {
    struct image image;          /* zeroed if the file cannot be read */
    void *copy;                  /* of a small file, which the image then reads */
    struct unwind_module unwind; /* where its unwind table is */
    origin_range_vector origins; /* its address map, if Graft has rewritten it */
    struct inferred_frames inferred;
    uint32_t number; /* in the sample set; NO_INDEX until a sample needs it */
};

struct stack_collector {
    struct unwind_space space; /* must come first: the unwinder's callbacks find the collector by it */
    struct process_table processes;
    struct sample_set samples;      /* the result */
    VECTOR(struct code_file) files; /* by the process table's numbers */
    uint64_t *frames;               /* the program counters of the stack at hand, the innermost first */
    bool *is_exact;                 /* for each: it is where the thread was stopped, and no return address */
    uint8_t *memory;                /* the bytes that were last read from the process */

    uint64_t started_at; /* the time of the sample set's start, by the clock of the samples */
    bool is_from_exec;   /* sampling began with the command */

    const text_vector *spare_files; /* or NULL; tried by build ID for a file that is not where it was */
    time_t recorded_at;             /* unless zero, a file without a build ID that has changed since then is not used */

    /* If this is set, it gets each sample's address. Then no stack is walked, no file opened, and no sample kept. */
    void (*take_address)(void *context, uint32_t process, uint64_t address);
    void *context;

    uint32_t process; /* of the sample at hand */
    uint32_t thread;
    struct span stack;        /* the sample's copy of the stack */
    bool is_live;             /* the processes are still running, so their memory may be read */
    bool has_read_live_stack; /* this walk has gone beyond the copy */
};

/* Only one may exist at a time, and it may not move: it handles SIGBUS. */
void stack_collector_init(struct stack_collector *collector);
void stack_collector_deinit(struct stack_collector *collector);

/* Opens the files that the process table has gained, while they are still there. */
void collect_files(struct stack_collector *collector);

/* The file that the process has at `address`, and what it adds to that file's addresses; or NULL. */
struct code_file *collected_file_at(struct stack_collector *collector, uint32_t process, uint64_t address,
                                    uint64_t *bias);

/* Unwinds one stack into `frames`. `stack` is a copy of memory from the stack pointer up. If it is empty, the thread
 * must stand still, and its memory is read. */
struct unwind_walk walk_sampled_stack(struct stack_collector *collector, uint32_t process, uint32_t thread,
                                      const struct unwind_registers *registers, struct span stack);

/* These add a stack to the sample set, without a sample, and return its node: the stack that was just walked; one of
 * which nothing is known; and that of `parent` with the kernel as its callee. */
uint32_t keep_walked_stack(struct stack_collector *collector, const struct unwind_walk *walk);
uint32_t keep_unseen_stack(struct stack_collector *collector, uint32_t process, uint32_t thread);
uint32_t add_kernel_frame(struct sample_set *samples, uint32_t parent);

/* Adds `count` samples of a stack, which stand for the time from `start` on, by the clock of `started_at`. */
void collect_samples(struct stack_collector *collector, uint32_t node, enum sample_state state, uint64_t start,
                     uint32_t count);

/* Unwinds and counts a perf sample; `attributes` tell which registers it has. One without registers or a stack uses
 * its call chain. Returns the stack's node, or NO_INDEX if only the address was wanted. */
uint32_t collect_perf_sample(struct stack_collector *collector, const struct perf_event_attr *attributes,
                             const struct perf_sample *sample);

/* Finds the function of each place, which completes the sample set. */
void collect_functions(struct stack_collector *collector);

/* The parts of init and deinit that code_files.c does: handling SIGBUS from a mapped file that is cut short, and
 * closing the files. Only stacks.c calls these. */
void catch_truncated_files(const struct stack_collector *collector);
void close_collected_files(struct stack_collector *collector);
