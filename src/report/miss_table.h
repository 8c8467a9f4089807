/* A table of misses, whatever its rows stand for: functions, lines, instructions, chains of callers or data. All such
 * tables have the same columns and JSON keys. */
#pragma once

#include "report/simulate/machine.h"

#include <jansson.h>

struct miss_row {
    uint64_t rank; /* the sort key, which miss_table_sort sets */
    struct miss_counts counts;
    char *label;        /* the text of the last column; the table frees it */
    const char *module; /* a path, borrowed; NULL if the row has none */
    json_t *fields;     /* the JSON keys that say what the row stands for; the table releases them */
};

/* To start, set `title` in a zeroed table. */
struct miss_table {
    const char *title; /* of the last column */
    bool is_data_only; /* leave out the levels for instructions */
    VECTOR(struct miss_row) rows;
    struct map numbers; /* by a row's key: its index, plus one */
};

/* Adds to the row with this key. If the row is new, its label is NULL, and the caller must describe it. The pointer is
 * valid until the next call. */
struct miss_row *miss_table_add(struct miss_table *table, uint64_t key, const struct miss_counts *counts);

/* Puts the rows with the most first-level misses first. Nothing may be added afterwards. */
void miss_table_sort(struct miss_table *table);
void miss_table_deinit(struct miss_table *table);

/* These show the first `limit` rows, with the levels that the machine has. */
void miss_table_print(const struct miss_table *table, const struct machine_options *machine, size_t limit);
json_t *miss_table_json(const struct miss_table *table, const struct machine_options *machine, size_t limit);

struct level_name {
    enum level level;
    const char *key;
    const char *title;
};

/* The levels in the order in which reports show them. */
extern const struct level_name shown_levels[LEVELS];
extern const char *const miss_kind_names[MISS_KINDS];

/* Sets the keys `misses`, `read_misses`, `write_misses`, `cold_misses` and so on, each with `prefix` before it. A TLB
 * gets only the first. */
void add_misses_json(json_t *object, const char *prefix, enum level level, const struct level_misses *misses);
