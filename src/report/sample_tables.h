/* The parts of a report that only samples have: source lines, inlined functions, and time off the CPU. The tree must
 * be grouped as one. */
#pragma once

#include "report/call_tree.h"

/* Prints the three columns that divide a total by state, or their titles. They print nothing without --wall. */
void print_state_titles(const struct call_tree *tree);
void print_states(const struct call_tree *tree, const struct function_total *row);

/* Adds the same three figures to a row of JSON. */
void add_state_keys(const struct call_tree *tree, const struct function_total *row, json_t *object);

/* These give the inlined functions, the stacks that waited longest, and the sums of the states, where there are any.
 * `limit` is the most rows of each table. */
void print_sample_tables(const struct call_tree *tree, size_t limit);
void add_sample_tables(const struct call_tree *tree, size_t limit, json_t *report);

/* These give the report for each source line, of a tree that was built with `keeps_lines`. They group the tree. */
void print_line_report(struct call_tree *tree, const struct tree_view *view);
json_t *line_report_json(struct call_tree *tree, const struct tree_view *view);
