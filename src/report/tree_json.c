/* Gives the report of a call tree as JSON; call_tree.h declares the function. */
#include "base/numbers.h"
#include "recording/folder.h"
#include "report/imbalance.h"
#include "report/json.h"
#include "report/sample_tables.h"
#include "report/tree_rows.h"

static void add_weight(const struct call_tree *tree, const char *time_key, const char *samples_key, uint64_t weight,
                       json_t *object)
{
    json_object_set_new(object, time_key, json_count(weight * weight_unit(tree)));
    if (tree->kind == RECORDING_SAMPLES)
        json_object_set_new(object, samples_key, json_count(weight));
}

static void add_figures_of_calls(const struct function_total *total, enum row_kind kind, json_t *object)
{
    json_object_set_new(object, "calls", json_count(total->calls));
    if (kind != ROWS_OF_MODULES)
        json_object_update_new(object,
                               json_pack("{so so so}", "p50_ns", json_count(total->latency.p50), "p99_ns",
                                         json_count(total->latency.p99), "max_ns", json_count(total->latency.max)));
    if (total->idle_total && kind != ROWS_OF_CALLERS)
        json_object_set_new(object, "idle_self_ns", json_count(total->idle_self));
    if (total->idle_total)
        json_object_set_new(object, "idle_total_ns", json_count(total->idle_total));
}

static json_t *row_json(const struct call_tree *tree, const struct tree_row *row, enum row_kind kind)
{
    const struct function_total *total = &row->total;
    const struct tree_function *function = &tree->functions.items[total->function];
    json_t *object = json_pack("{so}", "module", json_text(call_tree_module_path(tree, total->function)));
    if (kind != ROWS_OF_MODULES || function->state != SAMPLE_RUNNING) {
        json_object_set_new(object, "name", json_text(function->name));
        json_object_set_new(object, "address", json_address(function->module == NO_INDEX ? 0 : function->address));
    }
    if (kind != ROWS_OF_CALLERS)
        add_weight(tree, "self_ns", "self_samples", total->self, object);
    add_weight(tree, "total_ns", "total_samples", total->total, object);
    if (tree->kind == RECORDING_CALLS)
        add_figures_of_calls(total, kind, object);
    if (tree->kind == RECORDING_CALLS && kind != ROWS_OF_MODULES)
        json_object_set_new(object, "partial", json_boolean(function->is_partial));
    if (function->has_unseen_end && kind != ROWS_OF_MODULES)
        json_object_set_new(object, "end_unseen", json_true());
    if (function->is_inlined && kind != ROWS_OF_MODULES)
        json_object_set_new(object, "inlined", json_true());
    if (kind != ROWS_OF_CALLERS)
        add_state_keys(tree, total, object);
    if (kind == ROWS_OF_STACKS || kind == ROWS_OF_CALLERS)
        json_object_set_new(object, "depth", json_count(row->depth));
    return object;
}

/* Lists the rows. Even a tree is a flat list, in preorder and with depths, since readers of JSON limit its nesting. */
static void add_list(const struct call_tree *tree, uint32_t root, enum row_kind kind, const struct tree_view *view,
                     json_t *object)
{
    static const char *const keys[] = {[ROWS_OF_FUNCTIONS] = "functions",
                                       [ROWS_OF_STACKS] = "tree",
                                       [ROWS_OF_MODULES] = "modules",
                                       [ROWS_OF_CALLERS] = "callers"};
    struct tree_rows rows = choose_rows(tree, root, kind, view);
    json_t *list = json_array();
    vector_for_each (row, &rows.shown)
        json_array_append_new(list, row_json(tree, row, kind));
    json_object_set_new(object, keys[kind], list);
    vector_deinit(&rows.shown);
}

static void add_rows(const struct call_tree *tree, uint32_t root, const struct tree_view *view, json_t *object)
{
    enum row_kind kind = row_kind_of(view);
    add_list(tree, root, kind, view, object);
    if (kind == ROWS_OF_STACKS || kind == ROWS_OF_MODULES)
        add_list(tree, root, ROWS_OF_FUNCTIONS, view, object);
}

static json_t *rank_json(const struct tree_thread *thread)
{
    return thread->rank == NO_RANK ? json_null() : json_count(thread->rank);
}

static json_t *groups_json(const struct call_tree *tree, const struct tree_view *view)
{
    json_t *groups = json_array();
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++) {
        const struct tree_thread *thread = &tree->threads.items[tree->nodes.items[root].function];
        json_t *group = json_pack("{so so so so}", "host", json_text(thread->host), "name", json_text(thread->name),
                                  "process", json_count(thread->process), "rank", rank_json(thread));
        if (view->grouping == GROUP_BY_THREAD)
            json_object_set_new(group, "thread", json_count(thread->thread));
        if (view->grouping == GROUP_BY_THREAD && tree->kind == RECORDING_CALLS)
            json_object_set_new(group, "idle", json_boolean(thread->is_idle));
        add_rows(tree, root, view, group);
        json_array_append_new(groups, group);
    }
    return groups;
}

static json_t *imbalance_json(const struct call_tree *tree, enum grouping members)
{
    spread_vector rows = find_imbalance(tree, members);
    uint64_t unit = weight_unit(tree);
    json_t *list = json_array();
    vector_for_each (row, &rows) {
        const struct tree_thread *slowest = &tree->threads.items[row->slowest];
        json_t *object = json_pack("{so so so so so}", "name", json_text(tree->functions.items[row->function].name),
                                   "lowest_ns", json_count(row->lowest * unit), "mean_ns", json_count(row->mean * unit),
                                   "highest_ns", json_count(row->highest * unit), "slowest_rank", rank_json(slowest));
        if (members == GROUP_BY_THREAD)
            json_object_update_new(object,
                                   json_pack("{so so so}", "slowest_thread", json_count(slowest->thread), "process",
                                             json_count(slowest->process), "threads", json_count(row->members)));
        json_array_append_new(list, object);
    }
    vector_deinit(&rows);
    return list;
}

/* `imbalance` is over the threads if those are what the view compares, and otherwise over the ranks. */
static void add_imbalance(const struct call_tree *tree, const struct tree_view *view, json_t *report)
{
    json_t *threads = imbalance_json(tree, GROUP_BY_THREAD);
    if (view->grouping == GROUP_BY_THREAD)
        json_object_set(report, "imbalance", threads);
    else if (view->grouping != GROUP_BY_PROCESS)
        json_object_set_new(report, "imbalance", imbalance_json(tree, GROUP_BY_RANK));
    json_object_set_new(report, "thread_imbalance", threads);
}

json_t *call_tree_json(struct call_tree *tree, const struct tree_view *view)
{
    json_t *report = json_pack("{ss so so}", "kind", recording_kind_name(tree->kind), "lost", json_count(tree->lost),
                               "threads", json_count(tree->threads.count));
    call_tree_finish(tree);
    if (!view->callers_of)
        add_imbalance(tree, view, report);
    call_tree_group(tree, view->grouping);
    if (view->grouping != GROUP_ALL) {
        json_object_set_new(report, "groups", groups_json(tree, view));
        call_tree_group(tree, GROUP_ALL);
    }
    json_object_update_new(report, tree->kind == RECORDING_CALLS
                                       ? json_pack("{so so}", "calls", json_count(count_calls(tree)), "idle_threads",
                                                   json_count(count_idle_threads(tree)))
                                       : json_pack("{so so so}", "samples", json_count(tree->total), "cut_stacks",
                                                   json_count(tree->cut), "period_ns", json_count(tree->period)));
    if (tree->kind == RECORDING_CALLS)
        add_left_out_json(&tree->left_out, report);
    json_object_set_new(report, "filtered", json_count(tree->filtered.seen - tree->filtered.kept));
    add_rows(tree, tree->nodes.count ? 0 : NO_INDEX, view, report);
    if (tree->kind == RECORDING_SAMPLES)
        add_sample_tables(tree, view->limit, report);
    return report;
}
