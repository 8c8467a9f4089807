/* Names the instruction and the function of a step of a `memory` recording, and adds up figures,
 * such as loads, by function. Places and tables point into the recording, which must outlive them. */
#pragma once

#include "recording/memory/step_place.h"

#include <jansson.h>

/* Returns a text such as "main+0x1c", which the caller frees. It is not yet printable. */
char *instruction_name(struct step_place place);

/* These return new objects. A function has `module`, `name` and `address`. An instruction has `module`, `address`,
 * `function` and `offset`, and `file` and `line` if those are known. */
json_t *function_json(struct step_place place);
json_t *instruction_json(struct step_place place);

enum {
    MAX_FIGURES = 8
};

/* The sums for one function. The table's user decides what each figure means. */
struct figure_row {
    uint64_t rank;           /* the sort key, which figure_table_sort sets */
    struct step_place place; /* the first place that was added to the row */
    uint64_t figures[MAX_FIGURES];
};

/* A zeroed table is empty. */
struct figure_table {
    VECTOR(struct figure_row) rows;
    struct map numbers; /* by a function's code_key: its row's index, plus one */
};

/* Finds or adds the row of the place's function, and returns its figures for the caller to add to. The pointer is valid
 * until the next row is added. */
uint64_t *figures_of_function(struct figure_table *table, struct step_place place);

/* Sorts the rows by the sum of their first `count` figures, the highest first. Nothing may be added afterwards. */
void figure_table_sort(struct figure_table *table, size_t count);
void figure_table_deinit(struct figure_table *table);

/* These show the first `limit` rows. `titles` and `keys` name the figures; a NULL leaves that figure out. */
void figure_table_print(const struct figure_table *table, const char *const titles[MAX_FIGURES], size_t limit);
json_t *figure_table_json(const struct figure_table *table, const char *const keys[MAX_FIGURES], size_t limit);
