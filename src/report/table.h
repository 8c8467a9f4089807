/* What the printed tables share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct short_text {
    char letters[32];
};

/* With three decimals, in the largest unit that fits. */
struct short_text duration_text(uint64_t nanoseconds);

double percent(uint64_t part, uint64_t whole);

/* "s", unless the count is one. */
const char *plural(uint64_t count);

/* The width of the `module` column, once it holds this file too. Start with zero. */
int widen_module_column(int width, const char *path);

void print_module_heading(int width, const char *last_title);
void print_module(int width, const char *path);

/* The line under a table that --limit has cut short; nothing under a whole one. */
void print_limit_note(size_t shown, size_t count);
