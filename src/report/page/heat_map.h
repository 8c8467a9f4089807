/* Makes the data from which assets/heat.js draws the HTML report's heat map: where in a file's code execution goes,
 * before and after optimizing. A block's *heat* is its size times its count. That measure is used since it is known
 * both for the original blocks and for their copies. */
#pragma once

#include "report/counts_report.h"
#include "rewrite/layout/forecast.h"

struct code_range {
    uint64_t start;
    uint64_t end;
};

/* A block of a function's copy, where the optimizer would put it. */
struct moved_block {
    uint64_t function; /* the original address of its function */
    uint64_t address;
    uint64_t count;
    uint32_t size;
    enum part_kind part;
};

/* What the optimizer would make of a file. */
struct new_layout {
    VECTOR(struct moved_block) blocks;   /* sorted by function, then in their new order */
    struct code_range parts[PART_KINDS]; /* where the hot, warm and cold parts would lie */
    struct forecast forecast;
    struct error *obstacle; /* why the file cannot be optimized; if it is set, the other fields mean nothing */
};

/* Gives the heat map of the build that `module` describes, as a new object. It refers to functions by their indexes
 * among the report's rows. */
struct error *heat_map_json(const struct counts_report *report, const struct module *module,
                            const struct new_layout *layout, json_t **json);
