/* Adds figures of a `memory` recording up by function or by source line. */
#pragma once

#include "recording/memory/memory.h"

#include <jansson.h>

/* The instruction that a step belongs to. */
struct step_place {
    struct traced_code *code;
    const struct trace_step *fetch;
    uint64_t address;  /* in the file */
    uint64_t function; /* the instruction's own address, if no function is there */
    const char *name;
};

struct step_place place_of_step(const struct memory_recording *recording, uint32_t step);

enum {
    MAX_FIGURES = 8
};

struct figure_row {
    uint64_t rank;
    struct step_place place; /* the first that was added */
    const struct traced_line *line;
    uint64_t figures[MAX_FIGURES];
};

/* A zeroed table is empty. */
struct figure_table {
    VECTOR(struct figure_row) rows;
    struct map numbers; /* plus one */
};

/* Each gives the row's figures, until the next call; the second NULL if the place has no line. */
uint64_t *figures_of_function(struct figure_table *table, struct step_place place);
uint64_t *figures_of_line(struct figure_table *table, struct step_place place);

/* By the sum of the first `count` figures, the highest first. Nothing may be added afterwards. */
void figure_table_sort(struct figure_table *table, size_t count);
void figure_table_deinit(struct figure_table *table);

/* `titles` has one for each figure; NULL leaves that one out. */
void figure_table_print(const struct figure_table *table, const char *const titles[MAX_FIGURES], size_t limit);
json_t *figure_table_json(const struct figure_table *table, const char *const keys[MAX_FIGURES], size_t limit);
