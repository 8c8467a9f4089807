/* Shows a call tree as tables and as JSON; call_tree.h declares the two functions. */
#include "base/numbers.h"
#include "recording/folder.h"
#include "report/call_tree.h"
#include "report/imbalance.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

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

/* The nanoseconds that a weight of one stands for; zero for samples that were not taken by time. */
static uint64_t weight_unit(const struct call_tree *tree)
{
    return tree->kind == RECORDING_SAMPLES ? tree->period : 1;
}

static void print_weight(const struct call_tree *tree, uint64_t weight)
{
    if (!weight_unit(tree))
        printf(" %11" PRIu64, weight);
    else
        printf(" %11s", duration_text(weight * weight_unit(tree)).letters);
}

static void print_heading(const struct call_tree *tree, int module_width)
{
    printf("%7s %11s %7s %11s", "share", "self", "share", "total");
    printf(" %11s", recording_kind_name(tree->kind));
    print_module_heading(module_width, "function");
}

static void print_row(const struct call_tree *tree, struct function_total row, uint64_t whole, int module_width,
                      uint32_t indent)
{
    const struct tree_function *function = &tree->functions.items[row.function];
    char *name = printable(function->name);
    printf("%6.2f%%", percent(row.self, whole));
    print_weight(tree, row.self);
    printf(" %6.2f%%", percent(row.total, whole));
    print_weight(tree, row.total);
    printf(" %11" PRIu64, tree->kind == RECORDING_CALLS ? row.calls : row.self);
    print_module(module_width, call_tree_module_path(tree, row.function));
    printf("%*s%s%s\n", (int)min_u64(indent, MAX_INDENT), "", name, function->is_partial ? " (partial)" : "");
    free(name);
}

struct shown_row {
    struct function_total total;
    uint32_t depth;
};

typedef VECTOR(struct shown_row) shown_row_vector;

/* Appends the `limit` heaviest functions below `root`. Returns how many rows there would be without a limit. */
static size_t choose_functions(const struct call_tree *tree, uint32_t root, size_t limit, shown_row_vector *rows)
{
    function_total_vector totals = call_tree_totals(tree, root);
    size_t count = totals.count;
    for (size_t i = 0; i < min_u64(count, limit); i++)
        vector_push(rows, (struct shown_row){totals.items[i], 0});
    vector_deinit(&totals);
    return count;
}

/* Appends the `limit` heaviest nodes below `root`, in preorder. A caller weighs no less than its callee and comes
 * first, so no row is shown without its callers. Returns how many rows there would be without a limit. */
static size_t choose_nodes(const struct call_tree *tree, uint32_t root, size_t limit, shown_row_vector *rows)
{
    if (root == NO_INDEX)
        return 0;
    uint64_t lightest = call_tree_lightest_shown(tree, root, limit);
    size_t room_for_lightest = limit;
    size_t count = 0;
    uint32_t depth = 0;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX; count++)
        room_for_lightest -= tree->nodes.items[index].total > lightest;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        if (node->total < lightest || (node->total == lightest && !room_for_lightest))
            continue;
        room_for_lightest -= node->total == lightest;
        vector_push(rows, (struct shown_row){{node->self, node->total, node->calls, node->function}, depth - 1});
    }
    return count;
}

static void print_group(const struct call_tree *tree, uint32_t root, const struct tree_view *view)
{
    shown_row_vector rows = {0};
    size_t count = (view->shows_tree ? choose_nodes : choose_functions)(tree, root, view->limit, &rows);
    int module_width = 0;
    vector_for_each (row, &rows)
        module_width = widen_module_column(module_width, call_tree_module_path(tree, row->total.function));
    if (view->grouping != GROUP_ALL) {
        char *label = thread_label(&tree->threads.items[tree->nodes.items[root].function], view->grouping);
        char *shown = printable(label);
        printf("%s:\n", shown);
        free(shown);
        free(label);
    }
    print_heading(tree, module_width);
    vector_for_each (row, &rows)
        print_row(tree, row->total, tree->nodes.items[root].total, module_width, 2 * row->depth);
    print_limit_note(rows.count, count);
    putchar('\n');
    vector_deinit(&rows);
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
    call_tree_group(tree, view->grouping == GROUP_ALL ? GROUP_BY_RANK : view->grouping);
    if (shows_imbalance(view))
        print_imbalance(tree);
    call_tree_group(tree, view->grouping);
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++)
        print_group(tree, root, view);
    printf("%" PRIu64 " %s in %zu thread%s\n", tree->kind == RECORDING_CALLS ? count_calls(tree) : tree->total,
           recording_kind_name(tree->kind), tree->threads.count, plural(tree->threads.count));
    if (tree->cut)
        printf("%" PRIu64 " stack%s cut before the outermost frame\n", tree->cut, plural(tree->cut));
    if (tree->lost)
        printf("%" PRIu64 " lost: %s\n", tree->lost, lost_meanings[tree->kind]);
}

static json_t *row_json(const struct call_tree *tree, const struct shown_row *row)
{
    const struct function_total *total = &row->total;
    const struct tree_function *function = &tree->functions.items[total->function];
    uint64_t unit = weight_unit(tree);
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

/* Lists the rows. Even a tree is a flat list, in preorder and with depths, since readers of JSON limit its nesting. */
static json_t *rows_json(const struct call_tree *tree, uint32_t root, size_t limit, bool as_tree)
{
    shown_row_vector rows = {0};
    json_t *list = json_array();
    (as_tree ? choose_nodes : choose_functions)(tree, root, limit, &rows);
    vector_for_each (row, &rows) {
        json_t *entry = row_json(tree, row);
        if (as_tree)
            json_object_set_new(entry, "depth", json_count(row->depth));
        json_array_append_new(list, entry);
    }
    vector_deinit(&rows);
    return list;
}

static void add_rows(const struct call_tree *tree, uint32_t root, struct tree_view view, json_t *object)
{
    if (view.shows_tree)
        json_object_set_new(object, "tree", rows_json(tree, root, view.limit, true));
    json_object_set_new(object, "functions", rows_json(tree, root, view.limit, false));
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
