/* Merges the stacks of two recordings into one tree, and lists it in preorder as flame_graph.c does. */
#include "report/page/diff_graph.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "report/json.h"

enum {
    MAX_FRAMES = 200000
};

struct weights {
    uint64_t selves[SIDES];
    uint64_t totals[SIDES];
};

struct diff_graph {
    const struct diff *diff;
    struct call_tree tree;          /* only its nodes; each weighs what both sides do, and refers to one of `names` */
    VECTOR(struct weights) weights; /* by node */
    struct map name_numbers;        /* by pairing key: an index into `names` */
    json_t *names;
    json_t *modules; /* for each name: the path of its file, or "" */
};

static uint32_t add_name(struct diff_graph *graph, uint64_t key, const char *name, const char *module)
{
    uint64_t *number = map_at(&graph->name_numbers, key);
    if (!*number) {
        *number = json_array_size(graph->names);
        json_array_append_new(graph->names, json_text(name));
        json_array_append_new(graph->modules, json_text(module));
    }
    return (uint32_t)*number;
}

static uint32_t add_node(struct diff_graph *graph, uint32_t parent, uint32_t name, enum side side, uint64_t weight)
{
    uint32_t node = call_tree_child(&graph->tree, parent, name);
    while (graph->weights.count <= node)
        vector_push(&graph->weights, (struct weights){0});
    graph->weights.items[node].selves[side] += weight;
    graph->tree.nodes.items[node].self += weight;
    return node;
}

static uint32_t name_of_function(struct diff_graph *graph, enum side side, uint32_t index)
{
    const struct call_tree *tree = &graph->diff->sides[side].tree;
    const struct tree_function *function = &tree->functions.items[index];
    json_t *module = json_text(call_tree_module_path(tree, index));
    json_t *name = json_text(function->name);
    struct function_identity identity = {json_string_value(module), json_string_value(name), function->address};
    uint32_t number =
        add_name(graph, pairing_key(graph->diff->pairing, side, identity), identity.name, identity.module);
    json_decref(name);
    json_decref(module);
    return number;
}

/* The time of idle threads is left out, since it would take most of the width. */
static void add_stacks(struct diff_graph *graph, enum side side)
{
    const struct call_tree *tree = &graph->diff->sides[side].tree;
    const uint64_t unit = tree->kind == RECORDING_SAMPLES && graph->diff->measures->is_time ? tree->period : 1;
    uint32_t *names = allocate(tree->functions.count, sizeof *names);
    uint32_t *merged = allocate(tree->nodes.count, sizeof *merged); /* a root merges into node zero */
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        if (node->parent == NO_INDEX)
            continue;
        if (!names[node->function])
            names[node->function] = name_of_function(graph, side, node->function);
        uint64_t weight = node->self - node->idle_self;
        merged[i] = add_node(graph, merged[node->parent], names[node->function], side, weight * unit);
    }
    free(merged);
    free(names);
}

static void add_functions(struct diff_graph *graph, enum side side)
{
    vector_for_each (row, &graph->diff->rows) {
        if (!row->sides[side])
            continue;
        struct function_identity function = identity_of_row(row->sides[side]);
        const struct module_pair *pair = pair_of_function(graph->diff->pairing, side, function);
        uint32_t file = add_name(graph, (uintptr_t)pair, path_base_name(function.module), function.module);
        add_node(graph, add_node(graph, 0, file, side, 0), add_name(graph, row->key, function.name, function.module),
                 side, (uint64_t)number_at(row->sides[side], graph->diff->measures->key));
    }
}

static void add_up(struct diff_graph *graph)
{
    call_tree_finish(&graph->tree);
    for (size_t i = graph->weights.count; i-- > 0;) {
        struct weights *weights = &graph->weights.items[i];
        for (enum side side = 0; side < SIDES; side++) {
            weights->totals[side] += weights->selves[side];
            if (i)
                graph->weights.items[graph->tree.nodes.items[i].parent].totals[side] += weights->totals[side];
        }
    }
}

static void append_count(json_t *object, const char *key, uint64_t count)
{
    json_array_append_new(json_object_get(object, key), json_count(count));
}

static json_t *list_frames(const struct diff_graph *graph)
{
    const struct call_tree *tree = &graph->tree;
    json_t *sides[SIDES] = {json_pack("{s[] s[]}", "totals", "selves"), json_pack("{s[] s[]}", "totals", "selves")};
    json_t *frames = json_pack("{so so s[] s[] so so}", "names", graph->names, "modules", graph->modules, "depths",
                               "functions", "old", sides[SIDE_OLD], "new", sides[SIDE_NEW]);
    uint64_t lightest = max_u64(1, call_tree_lightest_shown(tree, 0, MAX_FRAMES));
    uint64_t left_out = 0;
    for (uint32_t index = 0, depth = 0; index != NO_INDEX; index = call_tree_next(tree, 0, index, &depth)) {
        if (index && tree->nodes.items[index].total < lightest) {
            left_out += tree->nodes.items[index].total > 0;
            continue;
        }
        append_count(frames, "depths", depth);
        append_count(frames, "functions", index ? tree->nodes.items[index].function : 0);
        for (enum side side = 0; side < SIDES; side++) {
            append_count(sides[side], "totals", graph->weights.items[index].totals[side]);
            append_count(sides[side], "selves", graph->weights.items[index].selves[side]);
        }
    }
    json_object_set_new(frames, "left_out", json_count(left_out));
    return frames;
}

json_t *diff_graph_json(const struct diff *diff)
{
    struct diff_graph graph = {diff, .names = json_pack("[s]", "all"), .modules = json_pack("[s]", "")};
    bool has_stacks = diff->sides[SIDE_OLD].tree.nodes.count || diff->sides[SIDE_NEW].tree.nodes.count;
    call_tree_root(&graph.tree, (struct tree_thread){.host = (char *)"", .name = (char *)""});
    vector_push(&graph.weights, (struct weights){0});
    (has_stacks ? add_stacks : add_functions)(&graph, SIDE_NEW); /* first, so that the new side gives the names */
    (has_stacks ? add_stacks : add_functions)(&graph, SIDE_OLD);
    add_up(&graph);
    json_t *frames = list_frames(&graph);
    call_tree_deinit(&graph.tree);
    vector_deinit(&graph.weights);
    map_deinit(&graph.name_numbers);
    return frames;
}
