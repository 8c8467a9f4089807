/* Turns samples of other processes into stacks, with the unwinder's core and the files that they have mapped. */
#pragma once

#include "binary/elf/origin.h"
#include "recording/perf/perf_event.h"
#include "recording/samples/samples.h"
#include "unwind/walk.h"

struct code_file {
    struct image image; /* zeroed if the file cannot be read */
    void *copy;         /* of a small file, which the image then reads */
    struct unwind_module frames;
    origin_range_vector origins;
    uint32_t number; /* in the sample set; NO_INDEX until a sample needs it */
};

struct stack_collector {
    struct unwind_space space;
    struct process_table processes;
    struct sample_set samples;
    VECTOR(struct code_file) files; /* by the process table's numbers */
    uint64_t *frames;
    bool *is_exact;
    uint8_t *memory; /* last read from the process */

    const text_vector *spare_files; /* or NULL; tried by build ID for a file that is not where it was */
    time_t recorded_at;             /* unless zero: a file with no ID that has changed since then is another */

    uint32_t process; /* of the sample at hand */
    uint32_t thread;
    struct span stack;
    bool is_live;
    bool is_in_kernel;
    bool has_read_live_stack;
};

/* Only one may exist at a time, and it may not move: it handles SIGBUS. */
void stack_collector_init(struct stack_collector *collector);
void stack_collector_deinit(struct stack_collector *collector);

/* Opens the files that the process table has gained, while they are still there. */
void collect_files(struct stack_collector *collector);

/* The file that the process has at `address`, and what it adds to that file's addresses; or NULL. */
struct code_file *collected_file_at(struct stack_collector *collector, uint32_t process, uint64_t address,
                                    uint64_t *bias);

/* `stack` is a copy from the stack pointer on. If it is empty, the thread is stopped and its memory is read. */
void collect_stack(struct stack_collector *collector, uint32_t process, uint32_t thread,
                   const struct unwind_registers *registers, struct span stack);

/* For a sample of the kernel's, whose attributes give its registers. One without them uses its call chain. */
void collect_perf_sample(struct stack_collector *collector, const struct perf_event_attr *attributes,
                         const struct perf_sample *sample);

/* Finds the function of each place, which completes the sample set. */
void collect_functions(struct stack_collector *collector);

/* The files' share of init and deinit, for stacks.c. */
void guard_collected_files(const struct stack_collector *collector);
void close_collected_files(struct stack_collector *collector);
