/* Remembers what a segment stands for when it follows a certain other one, so that the usual entry needs no thought. */
#pragma once

#include "base/vector.h"
#include "recording/memory/memory_format.h"

enum {
    SHORTCUT_BITS = 14
};

/* As a previous number, this finds no shortcut. */
#define NO_SHORTCUT UINT32_MAX

/* A step with its module's address added in. The fields from `step` to `flow` lie as in a record. */
struct ready_step {
    uint64_t constant;
    uint32_t step;
    uint16_t size;
    uint8_t type;
    uint8_t flow;
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    uint8_t segment;
};

struct trace_shortcut {
    uint64_t numbers; /* the previous above its own */
    uint32_t first_step;
    uint16_t step_count;
    uint16_t merged_fetches;
};

/* Zeroed at first. They hold for one process with some number of modules. */
struct trace_shortcuts {
    struct trace_shortcut *table;
    VECTOR(struct ready_step) steps;
    const void *process;
    size_t module_count;
};

/* Forgets them, unless they are for the same. */
void shortcuts_use_for(struct trace_shortcuts *shortcuts, const void *process, size_t module_count);
void shortcuts_deinit(struct trace_shortcuts *shortcuts);

struct placed_steps {
    const struct trace_step *steps;
    uint32_t count;
    uint32_t first_number; /* among the recording's */
    uint64_t module_start;
};

/* A fetch is left out if it lies in one aligned block of `merged_line` bytes with the end of the fetch before it. The
 * segment before ended at `previous_end`. */
void shortcuts_add(struct trace_shortcuts *shortcuts, uint32_t previous, uint32_t number, struct placed_steps steps,
                   uint64_t previous_end, uint64_t merged_line);

static inline size_t shortcut_place(uint32_t previous, uint32_t number)
{
    return (number + 61 * (previous - number)) % (1 << SHORTCUT_BITS);
}

static inline const struct trace_shortcut *find_shortcut(const struct trace_shortcut *table, uint32_t previous,
                                                         uint32_t number)
{
    const struct trace_shortcut *shortcut = &table[shortcut_place(previous, number)];
    return shortcut->numbers == ((uint64_t)previous << 32 | number) ? shortcut : NULL;
}
