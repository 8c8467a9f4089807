/* Lists a call tree's nodes in preorder, as the stack frames of a flame graph. Each property is an array of its own,
 * with an element for each stack frame, which is far smaller than an object for each. */
#include "report/page/flame_graph.h"

#include "base/numbers.h"
#include "report/json.h"
#include "report/page/function_list.h"
#include "report/table.h"

enum {
    MAX_FRAMES = 400000 /* roughly the most stack frames that a browser still redraws without delay */
};

struct flame_graph {
    const struct call_tree *tree;
    json_t *json; /* its list of functions has those of the tree, and then the groups' labels */
    json_t *depths;
    json_t *functions; /* for each stack frame: the index of its name */
    json_t *totals;
    json_t *selves;
    json_t *calls;
    uint64_t left_out; /* stack frames that were too light to be listed */
};

static void add_frame(struct flame_graph *graph, uint32_t depth, const struct tree_node *node)
{
    json_array_append_new(graph->depths, json_count(depth));
    json_array_append_new(graph->functions, json_count(node->function));
    json_array_append_new(graph->totals, json_count(node->total));
    json_array_append_new(graph->selves, json_count(node->self));
    json_array_append_new(graph->calls, json_count(node->calls));
}

static void add_label(struct flame_graph *graph, uint32_t depth, const char *label, uint64_t total)
{
    uint32_t function = function_list_add(graph->json, &(struct tree_function){.module = NO_INDEX, (char *)label});
    add_frame(graph, depth, &(struct tree_node){.total = total, .function = function});
}

/* Adds the nodes below `root`. If the tree has too many, each group keeps its heaviest, in proportion to its weight. */
static void add_callees(struct flame_graph *graph, uint32_t root, uint32_t depth)
{
    const struct call_tree *tree = graph->tree;
    double share = percent(tree->nodes.items[root].total, tree->total) / 100;
    size_t limit = tree->nodes.count > MAX_FRAMES ? 1 + (size_t)(share * MAX_FRAMES) : SIZE_MAX;
    uint64_t lightest = call_tree_lightest_shown(tree, root, limit);
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        if (node->total >= max_u64(lightest, 1))
            add_frame(graph, depth, node);
        else
            graph->left_out += node->total > 0;
    }
}

static void add_group(struct flame_graph *graph, uint32_t root, enum grouping grouping)
{
    const struct tree_node *node = &graph->tree->nodes.items[root];
    if (grouping != GROUP_ALL) {
        char *label = thread_label(&graph->tree->threads.items[node->function], grouping);
        add_label(graph, 1, label, node->total);
        free(label);
    }
    add_callees(graph, root, grouping != GROUP_ALL);
}

json_t *flame_graph_json(struct call_tree *tree, enum grouping grouping)
{
    struct flame_graph graph = {tree,         json_object(), json_array(), json_array(),
                                json_array(), json_array(),  json_array()};
    call_tree_group(tree, grouping);
    function_list_begin(tree, graph.json);
    vector_for_each (function, &tree->functions)
        function_list_add(graph.json, function);
    add_label(&graph, 0, "all", tree->total);
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++)
        add_group(&graph, root, grouping);
    json_object_update_new(graph.json,
                           json_pack("{so so so so so so si}", "depths", graph.depths, "functions", graph.functions,
                                     "totals", graph.totals, "selves", graph.selves, "calls", graph.calls, "left_out",
                                     json_count(graph.left_out), "label_rows", grouping == GROUP_ALL ? 1 : 2));
    return graph.json;
}
