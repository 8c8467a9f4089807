/* The table that --summary keeps behind a thread's buffer, in ID-N.calls. Freestanding.
 *
 * The table is a series of *rows* of 16 bytes, which only grows. A row refers to an earlier one by its number, counted
 * from 1. There are two sorts of entry:
 *
 * - A *chain* stands for one function, reached through one chain of callers. It has three rows.
 * - A *cell* counts a chain's calls whose durations fell into one bucket of latency.h. It has one row.
 *
 * What the table has no room for is *folded*: it is counted for the right function, but under a chain whose function is
 * SUMMARY_FOLD, in the place of the real callers. Times are in nanoseconds. */
#pragma once

#include "recording/calls/calls_format.h"

enum {
    SUMMARY_FOLD = 1 << EVENT_FUNCTION_BITS, /* in the place of a function's number */
    SUMMARY_CELL = 2 * SUMMARY_FOLD,         /* a cell's key is this plus its bucket */
    SUMMARY_CHAIN_ROWS = 3,
};

/* A cell, or the first row of a chain. */
struct summary_row {
    uint32_t owner; /* a cell's chain; or a chain's caller, which is zero for an outermost one */
    uint32_t key;   /* a chain's function, by its number in the process; or see SUMMARY_CELL */
    uint64_t calls;
};

struct summary_chain {
    struct summary_row head;
    uint64_t self;        /* the time in the function itself */
    uint64_t longest;     /* of its calls */
    uint64_t total;       /* the durations of those of its calls that lay in no other call of the same function */
    uint64_t unseen_ends; /* how many of its calls ended by a tail call whose return no probe saw */
};
