/* A call tree as tables and as JSON. */
#include "base/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"
#include "report/call_tree.h"
#include "report/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_INDENT = 60,
    IMBALANCE_ROWS = 10,
};

static void print_weight(const struct call_tree *tree, uint64_t weight)
{
    if (tree->kind == RECORDING_SAMPLES && !tree->period)
        printf(" %11" PRIu64, weight);
    else
        printf(" %11s", duration_text(weight * (tree->kind == RECORDING_SAMPLES ? tree->period : 1)).letters);
}

static void print_heading(const struct call_tree *tree, int module_width)
{
    printf("%7s %11s %7s %11s", "share", "self", "share", "total");
    printf(" %11s  %-*s  function\n", tree->kind == RECORDING_CALLS ? "calls" : "samples", module_width, "module");
}

static void print_row(const struct call_tree *tree, struct function_total row, uint64_t whole, int module_width,
                      uint32_t indent)
{
    const struct tree_function *function = &tree->functions.items[row.function];
    char *module = printable(path_base_name(call_tree_module_path(tree, row.function)));
    char *name = printable(function->name);
    printf("%6.2f%%", percent(row.self, whole));
    print_weight(tree, row.self);
    printf(" %6.2f%%", percent(row.total, whole));
    print_weight(tree, row.total);
    printf(" %11" PRIu64 "  %-*s  %*s%s%s\n", tree->kind == RECORDING_CALLS ? row.calls : row.self, module_width,
           module, (int)min_u64(indent, MAX_INDENT), "", name, function->is_partial ? " (partial)" : "");
    free(name);
    free(module);
}

struct shown_row {
    struct function_total total;
    uint32_t depth;
};

typedef VECTOR(struct shown_row) shown_row_vector;

/* Returns whether some were left out. */
static bool choose_rows(const struct call_tree *tree, uint32_t root, const struct tree_view *view,
                        shown_row_vector *rows)
{
    if (!view->shows_tree) {
        function_total_vector totals = call_tree_totals(tree, root);
        for (size_t i = 0; i < min_u64(totals.count, view->limit); i++)
            vector_push(rows, (struct shown_row){totals.items[i], 0});
        bool has_more = totals.count > rows->count;
        vector_deinit(&totals);
        return has_more;
    }
    uint64_t lightest = call_tree_lightest_shown(tree, root, view->limit);
    uint32_t depth = 0;
    for (uint32_t index = root;
         (index = call_tree_next(tree, root, index, tree->nodes.items[index].total >= lightest, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        if (node->total >= lightest)
            vector_push(rows, (struct shown_row){{node->self, node->total, node->calls, node->function}, depth - 1});
    }
    return lightest;
}

static bool print_group(const struct call_tree *tree, uint32_t root, const struct tree_view *view)
{
    shown_row_vector rows = {0};
    bool has_more = choose_rows(tree, root, view, &rows);
    size_t module_width = strlen("module");
    vector_for_each (row, &rows)
        module_width = max_u64(module_width, strlen(path_base_name(call_tree_module_path(tree, row->total.function))));
    if (view->grouping != GROUP_ALL) {
        char *label = thread_label(&tree->threads.items[tree->nodes.items[root].function], view->grouping);
        char *shown = printable(label);
        printf("%s:\n", shown);
        free(shown);
        free(label);
    }
    print_heading(tree, (int)module_width);
    vector_for_each (row, &rows)
        print_row(tree, row->total, tree->nodes.items[root].total, (int)module_width, 2 * row->depth);
    putchar('\n');
    vector_deinit(&rows);
    return has_more;
}

/* A function's self time over the ranks. */
struct spread {
    uint64_t excess; /* of the highest over the mean, negated so that the largest sorts first */
    uint64_t lowest;
    uint64_t highest;
    uint64_t mean;
    uint32_t ranks; /* in which it ran */
    uint32_t slowest_rank;
    uint32_t function;
};

typedef VECTOR(struct spread) spread_vector;

static void add_rank(const struct call_tree *tree, uint32_t root, uint32_t rank, struct spread *spreads)
{
    function_total_vector totals = call_tree_totals(tree, root);
    vector_for_each (total, &totals) {
        struct spread *spread = &spreads[total->function];
        spread->lowest = spread->ranks++ ? min_u64(spread->lowest, total->self) : total->self;
        spread->slowest_rank = total->self >= spread->highest ? rank : spread->slowest_rank;
        spread->highest = max_u64(spread->highest, total->self);
        spread->mean += total->self;
    }
    vector_deinit(&totals);
}

/* The tree is grouped by rank. Empty with fewer than two. */
static spread_vector find_imbalance(const struct call_tree *tree)
{
    struct spread *spreads = allocate(tree->functions.count, sizeof *spreads);
    spread_vector rows = {0};
    uint32_t ranks = 0;
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++) {
        uint32_t rank = tree->threads.items[tree->nodes.items[root].function].rank;
        if (rank != NO_RANK)
            add_rank(tree, root, rank, spreads);
        ranks += rank != NO_RANK;
    }
    for (uint32_t i = 0; ranks > 1 && i < tree->functions.count; i++) {
        struct spread spread = spreads[i];
        spread.function = i;
        spread.mean /= ranks;
        spread.lowest = spread.ranks < ranks ? 0 : spread.lowest;
        spread.excess = ~(spread.highest - spread.mean);
        if (spread.ranks)
            vector_push(&rows, spread);
    }
    vector_sort_by_key(&rows);
    free(spreads);
    return rows;
}

static void print_imbalance(const struct call_tree *tree)
{
    spread_vector rows = find_imbalance(tree);
    if (rows.count)
        printf("Imbalance of self time over the ranks:\n %11s %11s %11s %9s %8s  function\n", "lowest", "mean",
               "highest", "over mean", "at rank");
    for (size_t i = 0; i < min_u64(rows.count, IMBALANCE_ROWS); i++) {
        const struct spread *row = &rows.items[i];
        char *name = printable(tree->functions.items[row->function].name);
        print_weight(tree, row->lowest);
        print_weight(tree, row->mean);
        print_weight(tree, row->highest);
        printf(" %8.1f%% %8u  %s\n", percent(~row->excess, row->mean), row->slowest_rank, name);
        free(name);
    }
    if (rows.count)
        putchar('\n');
    vector_deinit(&rows);
}

static uint64_t count_calls(const struct call_tree *tree)
{
    uint64_t calls = 0;
    vector_for_each (node, &tree->nodes)
        calls += node->calls;
    return calls;
}

static bool shows_imbalance(const struct tree_view *view)
{
    return view->grouping == GROUP_ALL || view->grouping == GROUP_BY_RANK;
}

void call_tree_print(struct call_tree *tree, const struct tree_view *view)
{
    bool has_more = false;
    call_tree_group(tree, view->grouping == GROUP_ALL ? GROUP_BY_RANK : view->grouping);
    if (shows_imbalance(view))
        print_imbalance(tree);
    call_tree_group(tree, view->grouping);
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++)
        has_more |= print_group(tree, root, view);
    printf("%" PRIu64 " %s in %zu thread%s%s\n", tree->kind == RECORDING_CALLS ? count_calls(tree) : tree->total,
           recording_kind_name(tree->kind), tree->threads.count, tree->threads.count == 1 ? "" : "s",
           has_more ? "; the heaviest are shown, and --limit 0 shows all" : "");
    if (tree->cut)
        printf("%" PRIu64 " stacks were cut before their outermost frame\n", tree->cut);
    if (tree->lost)
        printf("%" PRIu64 " lost: %s\n", tree->lost,
               tree->kind == RECORDING_CALLS ? "events and processes that could not be recorded"
                                             : "samples that found no room; try a lower --frequency");
}

static json_t *row_json(const struct call_tree *tree, const struct shown_row *row)
{
    const struct function_total *total = &row->total;
    const struct tree_function *function = &tree->functions.items[total->function];
    uint64_t unit = tree->kind == RECORDING_SAMPLES ? tree->period : 1;
    json_t *object = json_pack("{so so so so so}", "module", json_text(call_tree_module_path(tree, total->function)),
                               "name", json_text(function->name), "address",
                               json_address(function->module == NO_INDEX ? 0 : function->address), "self_ns",
                               json_count(total->self * unit), "total_ns", json_count(total->total * unit));
    json_object_update_new(
        object,
        tree->kind == RECORDING_CALLS
            ? json_pack("{so sb}", "calls", json_count(total->calls), "partial", function->is_partial)
            : json_pack("{so so}", "self_samples", json_count(total->self), "total_samples", json_count(total->total)));
    return object;
}

/* A tree is a list too, callers first, since readers of JSON limit its nesting. */
static void add_rows(const struct call_tree *tree, uint32_t root, struct tree_view view, json_t *object)
{
    for (size_t pass = view.shows_tree ? 2 : 1; pass-- > 0;) {
        shown_row_vector rows = {0};
        json_t *list = json_array();
        view.shows_tree = pass;
        if (root != NO_INDEX || !pass)
            choose_rows(tree, root, &view, &rows);
        vector_for_each (row, &rows) {
            json_t *entry = row_json(tree, row);
            if (pass)
                json_object_set_new(entry, "depth", json_count(row->depth));
            json_array_append_new(list, entry);
        }
        json_object_set_new(object, pass ? "tree" : "functions", list);
        vector_deinit(&rows);
    }
}

static json_t *groups_json(const struct call_tree *tree, const struct tree_view *view)
{
    json_t *groups = json_array();
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++) {
        const struct tree_thread *thread = &tree->threads.items[tree->nodes.items[root].function];
        json_t *group = json_pack("{so so so so}", "host", json_text(thread->host), "name", json_text(thread->name),
                                  "process", json_count(thread->process), "rank",
                                  thread->rank == NO_RANK ? json_null() : json_count(thread->rank));
        if (view->grouping == GROUP_BY_THREAD)
            json_object_set_new(group, "thread", json_count(thread->thread));
        add_rows(tree, root, *view, group);
        json_array_append_new(groups, group);
    }
    return groups;
}

static json_t *imbalance_json(const struct call_tree *tree)
{
    spread_vector rows = find_imbalance(tree);
    json_t *list = json_array();
    vector_for_each (row, &rows)
        json_array_append_new(list, json_pack("{so so so so so}", "name",
                                              json_text(tree->functions.items[row->function].name), "lowest_ns",
                                              json_count(row->lowest), "mean_ns", json_count(row->mean), "highest_ns",
                                              json_count(row->highest), "slowest_rank", json_count(row->slowest_rank)));
    vector_deinit(&rows);
    return list;
}

json_t *call_tree_json(struct call_tree *tree, const struct tree_view *view)
{
    call_tree_group(tree, view->grouping == GROUP_ALL ? GROUP_BY_RANK : view->grouping);
    json_t *report = json_pack("{ss so so}", "kind", recording_kind_name(tree->kind), "lost", json_count(tree->lost),
                               "threads", json_count(tree->threads.count));
    if (view->grouping != GROUP_ALL)
        json_object_set_new(report, "groups", groups_json(tree, view));
    if (tree->kind == RECORDING_CALLS && shows_imbalance(view))
        json_object_set_new(report, "imbalance", imbalance_json(tree));
    json_object_update_new(report, tree->kind == RECORDING_CALLS
                                       ? json_pack("{so}", "calls", json_count(count_calls(tree)))
                                       : json_pack("{so so so}", "samples", json_count(tree->total), "cut_stacks",
                                                   json_count(tree->cut), "period_ns", json_count(tree->period)));
    call_tree_group(tree, GROUP_ALL);
    add_rows(tree, tree->nodes.count ? 0 : NO_INDEX, *view, report);
    return report;
}
