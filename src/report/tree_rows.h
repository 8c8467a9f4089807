/* Chooses the rows of a finished call tree's tables, which tree_tables.c prints and tree_json.c lists. */
#pragma once

#include "report/call_tree.h"

enum row_kind {
    ROWS_OF_FUNCTIONS,
    ROWS_OF_STACKS,  /* the tree's nodes, each below its caller */
    ROWS_OF_MODULES, /* a row's `function` is any one of its module */
    ROWS_OF_CALLERS, /* each matching function, and below it its callers, with its own figures under each */
};

struct tree_row {
    struct function_total total;
    uint32_t depth;
};

struct tree_rows {
    VECTOR(struct tree_row) shown;
    size_t count; /* of the rows that there would be without a limit */
};

/* The kind of rows that the view's text has. */
enum row_kind row_kind_of(const struct tree_view *view);

/* Chooses the heaviest rows below `root`, which is NO_INDEX in an empty tree. The caller frees `shown`. */
struct tree_rows choose_rows(const struct call_tree *tree, uint32_t root, enum row_kind kind,
                             const struct tree_view *view);

/* The nanoseconds that a weight of one stands for; zero for samples that were not taken by time. */
uint64_t weight_unit(const struct call_tree *tree);

uint64_t count_calls(const struct call_tree *tree);
size_t count_idle_threads(const struct call_tree *tree);
