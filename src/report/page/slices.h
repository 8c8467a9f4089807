/* Boils a trace of any length down to what a timeline needs, in bounded memory.
 *
 * Time is cut into *slices* of one length. A *cell* has the figures of one stack in one slice, so the cells of some
 * slices add up to the report of that window. A *bar* is one call, with its exact times. Where there are too many cells
 * or bars, the heaviest are kept. A caller is never lighter than its callee, so it is kept if that is. */
#pragma once

#include "report/sample_trace.h"

enum {
    MAX_CELLS = 200000,
    MAX_BARS = 50000,
    MAX_BAR_DEPTH = 100,
};

struct stack_figures {
    uint64_t total; /* nanoseconds, or a number of samples if the tree has no period */
    uint64_t self;
    uint64_t calls;
    bool was_open; /* as the slice began. A window that starts there counts that as one more call */
};

/* A cell or a bar. */
struct piece {
    uint64_t rank;                /* the lightest has the lowest */
    uint64_t start;               /* a cell's slice; a bar's time, in nanoseconds since the first slice began */
    uint32_t node;                /* in the trace's tree */
    struct stack_figures figures; /* a bar has only its `total`, which includes the pauses within it */
    uint64_t pauses;              /* of a bar */
};

struct heaviest_pieces {
    VECTOR(struct piece) kept;
    uint64_t lowest_rank; /* that may be kept */
    uint64_t heaviest_left_out;
    uint64_t left_out;
};

struct slices {
    uint64_t start; /* in nanoseconds since the recording's start; a multiple of `length` */
    uint64_t length;
    uint64_t count;
    struct heaviest_pieces cells; /* the lightest first, as are the bars */
    struct heaviest_pieces bars;
};

/* These read every thread through the trace's filter, and add its stacks to the trace's tree under a new root. The
 * slices need slices_deinit even after a failure. `whole` is the finished tree of the same recording and filter. */
struct error *slice_calls(const struct call_trace *trace, const struct call_tree *whole, struct slices *slices);
struct error *slice_samples(const struct sample_trace *samples, const struct call_tree *whole, struct slices *slices);

void slices_deinit(struct slices *slices);
