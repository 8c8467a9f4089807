/* What the tables that Graft prints have in common: the forms of numbers, the `module` column, and the note on --limit.
 * Printing goes to standard output. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A text that is returned by value, so that nobody need free it. */
struct short_text {
    char letters[32];
};

/* Formats a duration with three decimals, in the largest of us, ms and s that fits. */
struct short_text duration_text(uint64_t nanoseconds);

/* `part` as a percentage of `whole`; zero if `whole` is. */
double percent(uint64_t part, uint64_t whole);

/* "s", unless the count is one. */
const char *plural(uint64_t count);

/* Returns the width that the `module` column needs to hold this file's name too. Start with zero, and pass in each
 * row. */
int widen_module_column(int width, const char *path);

/* Ends the line of titles, with the `module` column and the title of the last column. */
void print_module_heading(int width, const char *last_title);

/* Prints a row's cell in the `module` column: the base name of `path`. */
void print_module(int width, const char *path);

/* Prints a note under a table that --limit has cut short, and nothing under a whole one. */
void print_limit_note(size_t shown, size_t count);

/* What to print after the name of a row, if threads that only wait have most of its time; otherwise "". */
const char *idle_mark(uint64_t time, uint64_t idle_time);
