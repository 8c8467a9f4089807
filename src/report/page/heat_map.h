/* Where in a file's code the heat lies, before and after optimizing: the data of page/heat.js. A block's heat is its
 * size times its count, which is known on both sides. */
#pragma once

#include "report/counts.h"
#include "rewrite/layout/forecast.h"

struct code_range {
    uint64_t start;
    uint64_t end;
};

struct moved_block {
    uint64_t function; /* its original address */
    uint64_t address;
    uint64_t count;
    uint32_t size;
    enum part_kind part;
};

/* What the optimizer would make of a file. */
struct new_layout {
    VECTOR(struct moved_block) blocks; /* sorted by function, then in their new order */
    struct code_range parts[PART_KINDS];
    struct forecast forecast;
    struct error *obstacle; /* if it is set, the rest means nothing */
};

/* For the build of `module`. Functions are given by their places among the report's rows. */
struct error *heat_map_json(const struct counts_report *report, const struct module *module,
                            const struct new_layout *layout, json_t **json);
