/* Lists the cells and the bars, and the stacks, functions and threads that they refer to. As in the flame graph, each
 * property is an array of its own. */
#include "report/page/timeline_chart.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/json.h"
#include "report/page/function_list.h"

struct chart {
    const struct call_tree *tree;
    enum grouping grouping;
    json_t *json;
    struct map idle_threads;    /* by thread_group_key */
    uint32_t *stack_numbers;    /* by node: its index among the listed stacks, plus one; zero if it is not listed */
    uint32_t *function_numbers; /* the same, by function */
};

static void append(json_t *object, const char *key, uint64_t number)
{
    json_array_append_new(json_object_get(object, key), json_count(number));
}

static json_t *label_json(const struct tree_thread *thread, enum grouping grouping)
{
    char *label = thread_label(thread, grouping);
    json_t *text = json_text(label);
    free(label);
    return text;
}

static uint32_t add_thread(struct chart *chart, const struct tree_thread *thread)
{
    json_t *threads = json_object_get(chart->json, "threads");
    json_t *rank = thread->rank == NO_RANK ? json_null() : json_count(thread->rank);
    bool is_idle = *map_at(&chart->idle_threads, thread_group_key(thread, GROUP_BY_THREAD));
    json_t *object =
        json_pack("{so so so so so sb so}", "host", json_text(thread->host), "name", json_text(thread->name), "process",
                  json_count(thread->process), "thread", json_count(thread->thread), "rank", rank, "idle", is_idle,
                  "label", label_json(thread, GROUP_BY_THREAD));
    if (chart->grouping != GROUP_ALL)
        json_object_update_new(object, json_pack("{so so}", "group", label_json(thread, chart->grouping), "group_key",
                                                 json_address(thread_group_key(thread, chart->grouping))));
    json_array_append_new(threads, object);
    return (uint32_t)json_array_size(threads) - 1;
}

static uint32_t function_number(struct chart *chart, uint32_t function)
{
    if (!chart->function_numbers[function])
        chart->function_numbers[function] = function_list_add(chart->json, &chart->tree->functions.items[function]) + 1;
    return chart->function_numbers[function] - 1;
}

static void mark_stacks(struct chart *chart, const struct heaviest_pieces *pieces)
{
    vector_for_each (piece, &pieces->kept)
        for (uint32_t node = piece->node; node != NO_INDEX && !chart->stack_numbers[node];
             node = chart->tree->nodes.items[node].parent)
            chart->stack_numbers[node] = 1;
}

/* Lists the marked nodes. A root has the parent -1, and the index of its thread for a function. */
static void add_stacks(struct chart *chart)
{
    json_t *parents = json_array();
    json_t *stacks = json_pack("{so s[]}", "parents", parents, "functions");
    for (size_t i = 0; i < chart->tree->nodes.count; i++) {
        const struct tree_node *node = &chart->tree->nodes.items[i];
        if (!chart->stack_numbers[i])
            continue;
        bool is_root = node->parent == NO_INDEX;
        json_array_append_new(parents, is_root ? json_integer(-1) : json_count(chart->stack_numbers[node->parent] - 1));
        append(stacks, "functions",
               is_root ? add_thread(chart, &chart->tree->threads.items[node->function])
                       : function_number(chart, node->function));
        chart->stack_numbers[i] = (uint32_t)json_array_size(parents);
    }
    json_object_set_new(chart->json, "stacks", stacks);
}

static json_t *pieces_json(const struct chart *chart, const struct heaviest_pieces *pieces, bool are_cells)
{
    bool has_calls = are_cells && chart->tree->kind == RECORDING_CALLS;
    json_t *object = json_pack("{so so s[] s[] s[] s[] s[] s[] s[]}", "left_out", json_count(pieces->left_out),
                               "heaviest_left_out", json_count(pieces->heaviest_left_out), "stacks", "starts", "totals",
                               "selves", "calls", "were_open", "pauses");
    vector_for_each (piece, &pieces->kept) {
        append(object, "stacks", chart->stack_numbers[piece->node] - 1);
        append(object, "starts", piece->start);
        append(object, "totals", piece->figures.total);
        if (are_cells)
            append(object, "selves", piece->figures.self);
        else
            append(object, "pauses", piece->pauses);
        if (has_calls) {
            append(object, "calls", piece->figures.calls);
            append(object, "were_open", piece->figures.was_open);
        }
    }
    return object;
}

json_t *timeline_chart_json(const struct call_trace *trace, const struct slices *slices, const struct call_tree *whole,
                            enum grouping grouping)
{
    const struct call_tree *tree = trace->tree;
    json_t *json = json_pack("{so so so so so s[]}", "start", json_count(slices->start), "slice_length",
                             json_count(slices->length), "slices", json_count(slices->count), "from",
                             json_count(trace->filter->from), "until", json_count(trace->filter->until), "threads");
    struct chart chart = {tree, grouping, json, .stack_numbers = allocate(tree->nodes.count, sizeof(uint32_t)),
                          .function_numbers = allocate(tree->functions.count, sizeof(uint32_t))};
    vector_for_each (thread, &whole->threads)
        *map_at(&chart.idle_threads, thread_group_key(thread, GROUP_BY_THREAD)) = thread->is_idle;
    function_list_begin(tree, json);
    mark_stacks(&chart, &slices->cells);
    mark_stacks(&chart, &slices->bars);
    add_stacks(&chart);
    json_object_set_new(json, "cells", pieces_json(&chart, &slices->cells, true));
    json_object_set_new(json, "bars", pieces_json(&chart, &slices->bars, false));
    map_deinit(&chart.idle_threads);
    free(chart.stack_numbers);
    free(chart.function_numbers);
    return json;
}
