/* Prints a call tree as tables; call_tree.h declares the function. */
#include "base/numbers.h"
#include "recording/folder.h"
#include "report/imbalance.h"
#include "report/names.h"
#include "report/sample_tables.h"
#include "report/table.h"
#include "report/tree_rows.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_INDENT = 60,
    IMBALANCE_ROWS = 10,
};

/* What a recording's count of losses stands for. */
static const char *const lost_meanings[RECORDING_KINDS] = {
    [RECORDING_SAMPLES] = "samples that found no room; try a lower --frequency",
    [RECORDING_CALLS] = "events and processes that could not be recorded",
};

struct table {
    const struct call_tree *tree;
    enum row_kind kind;
    uint64_t whole;  /* the weight that shares are of */
    bool omits_idle; /* shares are without the idle threads; not so if the table has no others */
    int module_width;
};

static void print_weight(const struct call_tree *tree, uint64_t weight)
{
    if (!weight_unit(tree))
        printf(" %11" PRIu64, weight);
    else
        printf(" %11s", duration_text(weight * weight_unit(tree)).letters);
}

static bool has_percentiles(const struct table *table)
{
    return table->tree->kind == RECORDING_CALLS && table->kind != ROWS_OF_MODULES;
}

static void print_heading(const struct table *table)
{
    if (table->kind != ROWS_OF_CALLERS)
        printf("%7s %11s ", "share", "self");
    printf("%7s %11s", "share", "total");
    if (has_percentiles(table))
        printf(" %11s %11s %11s", "p50", "p99", "max");
    printf(" %11s", recording_kind_name(table->tree->kind));
    if (table->kind != ROWS_OF_CALLERS)
        print_state_titles(table->tree);
    if (table->kind == ROWS_OF_MODULES)
        puts("  module");
    else
        print_module_heading(table->module_width, "function");
}

static void print_share(const struct table *table, uint64_t weight, uint64_t idle)
{
    printf("%6.2f%%", percent(weight - (table->omits_idle ? idle : 0), table->whole));
    print_weight(table->tree, weight);
}

static void print_subject(const struct table *table, const struct tree_row *row)
{
    const struct tree_function *function = &table->tree->functions.items[row->total.function];
    const char *path = call_tree_module_path(table->tree, row->total.function);
    bool is_module = table->kind == ROWS_OF_MODULES;
    bool has_own_name = !is_module || function->state != SAMPLE_RUNNING;
    char *name = printable(has_own_name ? function->name : *path ? path : "[no file]");
    if (is_module) {
        printf("  %s", name);
    } else {
        print_module(table->module_width, path);
        printf("%*s%s%s%s", (int)min_u64(2 * (uint64_t)row->depth, MAX_INDENT), "",
               table->kind == ROWS_OF_CALLERS && row->depth ? "<- " : "", name,
               function->is_partial ? " (partial)" : "");
        if (function->has_unseen_end)
            fputs(" (end unseen)", stdout);
        if (function->is_inlined)
            fputs(" (inlined)", stdout);
    }
    free(name);
}

static void print_row(const struct table *table, const struct tree_row *row)
{
    const struct function_total *total = &row->total;
    bool is_caller = table->kind == ROWS_OF_CALLERS;
    if (!is_caller) {
        print_share(table, total->self, total->idle_self);
        putchar(' ');
    }
    print_share(table, total->total, total->idle_total);
    if (has_percentiles(table)) {
        print_weight(table->tree, total->latency.p50);
        print_weight(table->tree, total->latency.p99);
        print_weight(table->tree, total->latency.max);
    }
    uint64_t samples = is_caller ? total->total : total->self;
    printf(" %11" PRIu64, table->tree->kind == RECORDING_CALLS ? total->calls : samples);
    if (!is_caller)
        print_states(table->tree, total);
    print_subject(table, row);
    if (table->omits_idle)
        fputs(idle_mark(total->total, total->idle_total), stdout);
    putchar('\n');
}

static void print_label(const struct tree_thread *thread, enum grouping grouping)
{
    char *label = thread_label(thread, grouping);
    char *shown = printable(label);
    printf("%s:%s\n", shown, grouping == GROUP_BY_THREAD && thread->is_idle ? " idle" : "");
    free(shown);
    free(label);
}

static void print_group(const struct call_tree *tree, uint32_t root, const struct tree_view *view)
{
    const struct tree_node *node = &tree->nodes.items[root];
    bool omits_idle = node->idle_total < node->total;
    struct table table = {tree, row_kind_of(view), node->total - (omits_idle ? node->idle_total : 0), omits_idle};
    struct tree_rows rows = choose_rows(tree, root, table.kind, view);
    if (view->callers_of && !rows.count)
        return;
    vector_for_each (row, &rows.shown)
        table.module_width = widen_module_column(table.module_width, call_tree_module_path(tree, row->total.function));
    if (view->grouping != GROUP_ALL)
        print_label(&tree->threads.items[node->function], view->grouping);
    print_heading(&table);
    vector_for_each (row, &rows.shown)
        print_row(&table, row);
    print_limit_note(rows.shown.count, rows.count);
    putchar('\n');
    vector_deinit(&rows.shown);
}

static void print_spread(const struct call_tree *tree, const struct spread *row, enum grouping members)
{
    const struct tree_thread *slowest = &tree->threads.items[row->slowest];
    char *name = printable(tree->functions.items[row->function].name);
    print_weight(tree, row->lowest);
    print_weight(tree, row->mean);
    print_weight(tree, row->highest);
    printf(" %8.1f%%", percent(row->highest - row->mean, row->mean));
    if (members == GROUP_BY_RANK)
        printf(" %8" PRIu32 "  %s\n", slowest->rank, name);
    else
        printf(" %8" PRIu32 " %10" PRIu32 "  %s\n", row->members, slowest->thread, name);
    free(name);
}

/* Prints the most uneven functions, and frees the rows. */
static void print_imbalance(const struct call_tree *tree, spread_vector *rows, enum grouping members, size_t limit)
{
    bool is_of_ranks = members == GROUP_BY_RANK;
    if (rows->count)
        printf("Imbalance of self time over the %s:\n %11s %11s %11s %9s %s  function\n",
               is_of_ranks ? "ranks" : "threads", "lowest", "mean", "highest", "over mean",
               is_of_ranks ? " at rank" : " threads  at thread");
    for (size_t i = 0; i < min_u64(rows->count, min_u64(limit, IMBALANCE_ROWS)); i++)
        print_spread(tree, &rows->items[i], members);
    if (rows->count)
        putchar('\n');
    vector_deinit(rows);
}

static void print_totals(const struct call_tree *tree)
{
    size_t idle = count_idle_threads(tree);
    bool has_calls = tree->kind == RECORDING_CALLS;
    uint64_t count = has_calls ? count_calls(tree) : tree->total;
    printf("%" PRIu64 " %s%s in %zu thread%s\n", count, has_calls ? "call" : "sample", plural(count),
           tree->threads.count, plural(tree->threads.count));
    if (idle)
        printf("%zu idle thread%s only waited: that time is not in the shares, and comes last; see --by thread\n", idle,
               plural(idle));
    if (tree->cut)
        printf("%" PRIu64 " stack%s cut before the outermost frame\n", tree->cut, plural(tree->cut));
    char *left_out = describe_left_out(&tree->left_out);
    if (*left_out)
        puts(left_out);
    free(left_out);
    if (tree->lost)
        printf("%" PRIu64 " lost: %s\n", tree->lost, lost_meanings[tree->kind]);
}

/* Leaves out the functions whose excess is below a hundredth of the longest thread's time, such as those that only set
 * a thread up. */
static spread_vector notable_imbalance_of_threads(const struct call_tree *tree)
{
    spread_vector rows = find_imbalance(tree, GROUP_BY_THREAD);
    uint64_t longest = 0;
    vector_for_each (node, &tree->nodes)
        longest = max_u64(longest, node->total - node->idle_total);
    rows.count = vector_lower_bound(&rows, ~(longest / 100));
    return rows;
}

void call_tree_print(struct call_tree *tree, const struct tree_view *view)
{
    spread_vector ranks = {0};
    spread_vector threads = {0};
    call_tree_finish(tree);
    if (row_kind_of(view) <= ROWS_OF_STACKS && (view->grouping == GROUP_ALL || view->grouping == GROUP_BY_RANK))
        ranks = find_imbalance(tree, GROUP_BY_RANK);
    if (row_kind_of(view) <= ROWS_OF_STACKS)
        threads = notable_imbalance_of_threads(tree);
    call_tree_group(tree, view->grouping);
    print_imbalance(tree, &ranks, GROUP_BY_RANK, IMBALANCE_ROWS);
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++)
        print_group(tree, root, view);
    print_imbalance(tree, &threads, GROUP_BY_THREAD, view->limit);
    if (tree->kind == RECORDING_SAMPLES && row_kind_of(view) <= ROWS_OF_STACKS) {
        call_tree_group(tree, GROUP_ALL);
        print_sample_tables(tree, view->limit);
    }
    print_totals(tree);
}
