/* Attributes figures of a `memory` recording, such as loads or cache misses, to functions or to source lines, and shows
 * the sums as a table. Places and tables point into the recording, which must outlive them. */
#pragma once

#include "recording/memory/memory.h"

#include <jansson.h>

/* The instruction that a step belongs to, and its function. */
struct step_place {
    struct traced_code *code;       /* its module */
    const struct trace_step *fetch; /* the step that fetches it */
    uint64_t address;               /* in the file */
    uint64_t function;              /* the function's address; the instruction's own, if no function is there */
    const char *name;               /* the function's symbol, or "" */
};

/* Finds the instruction of the step with this number among the recording's. */
struct step_place place_of_step(const struct memory_recording *recording, uint32_t step);

enum {
    MAX_FIGURES = 8
};

/* The sums for one function or one source line. The table's user decides what each figure means. */
struct figure_row {
    uint64_t rank;                  /* the sort key, which figure_table_sort sets */
    struct step_place place;        /* the first place that was added to the row */
    const struct traced_line *line; /* NULL in a table of functions */
    uint64_t figures[MAX_FIGURES];
};

/* A table has rows for functions or for lines, never both. A zeroed table is empty. */
struct figure_table {
    VECTOR(struct figure_row) rows;
    struct map numbers; /* by the hash of a function or line: its row's index, plus one */
};

/* Finds or adds the row of the place's function, and returns its figures for the caller to add to. The pointer is valid
 * until the next row is added. */
uint64_t *figures_of_function(struct figure_table *table, struct step_place place);

/* As figures_of_function, for the place's source line. Returns NULL if it has none. */
uint64_t *figures_of_line(struct figure_table *table, struct step_place place);

/* Sorts the rows by the sum of their first `count` figures, the highest first. Nothing may be added afterwards. */
void figure_table_sort(struct figure_table *table, size_t count);
void figure_table_deinit(struct figure_table *table);

/* These show the first `limit` rows. `titles` and `keys` name the figures; a NULL leaves that figure out. */
void figure_table_print(const struct figure_table *table, const char *const titles[MAX_FIGURES], size_t limit);
json_t *figure_table_json(const struct figure_table *table, const char *const keys[MAX_FIGURES], size_t limit);
