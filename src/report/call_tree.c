/* Builds, groups and walks call trees. A parent always comes before its children, so nothing here recurses, however
 * deep a stack is. */
#include "report/call_tree.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

uint32_t call_tree_module(struct call_tree *tree, const char *path, const struct build_id *id)
{
    vector_for_each (module, &tree->modules)
        if (build_ids_equal(&module->id, id) && (id->size || strcmp(module->path, path) == 0))
            return (uint32_t)(module - tree->modules.items);
    vector_push(&tree->modules, (struct tree_module){text_copy(path), *id});
    return (uint32_t)tree->modules.count - 1;
}

uint32_t call_tree_function(struct call_tree *tree, uint32_t module, uint64_t address, const char *symbol)
{
    uint64_t *known = map_at(&tree->function_numbers, ((uint64_t)module << 40 ^ address) & INT64_MAX);
    if (!*known) {
        const struct tree_module *file = module == NO_INDEX ? NULL : &tree->modules.items[module];
        char *name = file ? namer_function(&tree->namer, file->path, &file->id, address, symbol) : text_copy(symbol);
        vector_push(&tree->functions, (struct tree_function){address, module, name, false});
        *known = tree->functions.count;
    }
    return (uint32_t)*known - 1;
}

uint32_t call_tree_import(struct call_tree *tree, uint32_t module, uint64_t address, const char *symbol)
{
    char *name = demangled(symbol);
    uint64_t *known = map_at(&tree->function_numbers, ((uint64_t)module << 40 ^ address) & INT64_MAX);
    if (*known && strcmp(tree->functions.items[*known - 1].name, name) != 0)
        known = map_at(&tree->function_numbers, XXH3_64bits_withSeed(name, strlen(name), module) & INT64_MAX);
    if (*known) {
        free(name);
    } else {
        vector_push(&tree->functions, (struct tree_function){address, module, name, false});
        *known = tree->functions.count;
    }
    return (uint32_t)*known - 1;
}

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    vector_push(&tree->nodes, (struct tree_node){.parent = parent, .function = function});
    return (uint32_t)tree->nodes.count - 1;
}

uint32_t call_tree_root(struct call_tree *tree, struct tree_thread thread)
{
    thread.host = text_copy(thread.host ? thread.host : "");
    thread.name = text_copy(thread.name);
    vector_push(&tree->threads, thread);
    return add_node(tree, NO_INDEX, (uint32_t)tree->threads.count - 1);
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t function)
{
    uint64_t *known = map_at(&tree->node_numbers, (uint64_t)parent << 32 | function);
    if (!*known)
        *known = add_node(tree, parent, function);
    return (uint32_t)*known;
}

struct weighed_node {
    uint64_t weight;
    uint32_t node;
};

static void add_off_cpu(struct off_cpu *sum, struct off_cpu part)
{
    sum->waiting += part.waiting;
    sum->runnable += part.runnable;
}

void call_tree_finish(struct call_tree *tree)
{
    struct tree_node *nodes = tree->nodes.items;
    VECTOR(struct weighed_node) lightest_first = {0};
    tree->total = 0;
    vector_for_each (node, &tree->nodes) {
        bool has_state = tree->kind == RECORDING_SAMPLES && node->parent != NO_INDEX;
        enum sample_state state = has_state ? tree->functions.items[node->function].state : SAMPLE_RUNNING;
        node->off_cpu =
            (struct off_cpu){state == SAMPLE_WAITING ? node->self : 0, state == SAMPLE_RUNNABLE ? node->self : 0};
        node->total = node->self;
        node->idle_total = node->idle_self;
        node->first_child = node->next_sibling = NO_INDEX;
        tree->total += node->self;
    }
    for (uint32_t i = (uint32_t)tree->nodes.count; i-- > 0;) {
        if (nodes[i].parent != NO_INDEX) {
            nodes[nodes[i].parent].total += nodes[i].total;
            nodes[nodes[i].parent].idle_total += nodes[i].idle_total;
            add_off_cpu(&nodes[nodes[i].parent].off_cpu, nodes[i].off_cpu);
            vector_push(&lightest_first, (struct weighed_node){nodes[i].total, i});
        }
    }
    vector_sort_by_key(&lightest_first);
    vector_for_each (child, &lightest_first)
        child->weight -= nodes[child->node].idle_total;
    vector_sort_by_key(&lightest_first);
    vector_for_each (child, &lightest_first) {
        struct tree_node *parent = &nodes[nodes[child->node].parent];
        nodes[child->node].next_sibling = parent->first_child;
        parent->first_child = child->node;
    }
    vector_deinit(&lightest_first);
}

void call_tree_deinit(struct call_tree *tree)
{
    vector_for_each (module, &tree->modules)
        free(module->path);
    vector_for_each (function, &tree->functions) {
        free(function->name);
        free(function->file);
    }
    vector_for_each (thread, &tree->threads) {
        free(thread->host);
        free(thread->name);
    }
    vector_for_each (node, &tree->nodes)
        latencies_deinit(&node->latencies);
    vector_deinit(&tree->modules);
    vector_deinit(&tree->functions);
    vector_deinit(&tree->threads);
    vector_deinit(&tree->nodes);
    map_deinit(&tree->function_numbers);
    map_deinit(&tree->node_numbers);
    namer_deinit(&tree->namer);
}

uint64_t thread_group_key(const struct tree_thread *thread, enum grouping grouping)
{
    uint64_t key = grouping == GROUP_BY_RANK ? thread->rank : 0;
    if (grouping == GROUP_ALL || grouping == GROUP_BY_RANK)
        return key;
    for (const char *letter = thread->host; *letter; letter++)
        key = key * 31 + (uint8_t)*letter;
    return (key & INT16_MAX) << 48 | (uint64_t)thread->process << 24 |
           (grouping == GROUP_BY_THREAD ? thread->thread : 0);
}

/* Whether `later` should replace `chosen` as the thread that names their group. A thread goes by its last name, since
 * before an exec it has its parent's. A process goes by the name of its main thread. */
static bool names_group_better(const struct tree_thread *later, const struct tree_thread *chosen)
{
    return later->process == chosen->process && (later->thread == chosen->thread || later->thread == later->process);
}

static uint32_t join_root(struct call_tree *tree, uint32_t root, uint32_t thread)
{
    uint32_t *chosen = &tree->nodes.items[root].function;
    *chosen = names_group_better(&tree->threads.items[thread], &tree->threads.items[*chosen]) ? thread : *chosen;
    return root;
}

void call_tree_group(struct call_tree *tree, enum grouping grouping)
{
    __typeof__(tree->nodes) old = tree->nodes;
    uint32_t *numbers = allocate(old.count, sizeof *numbers);
    VECTOR(struct weighed_node) roots = {0};
    tree->nodes = (__typeof__(old)){0};
    map_deinit(&tree->node_numbers);
    for (uint32_t i = 0; i < old.count; i++)
        if (old.items[i].parent == NO_INDEX)
            vector_push(&roots, (struct weighed_node){
                                    thread_group_key(&tree->threads.items[old.items[i].function], grouping), i});
    vector_sort_by_key(&roots);
    vector_for_each (root, &roots)
        numbers[root->node] = root > roots.items && root[-1].weight == root->weight
                                  ? join_root(tree, numbers[root[-1].node], old.items[root->node].function)
                                  : add_node(tree, NO_INDEX, old.items[root->node].function);
    for (size_t i = 0; i < old.count; i++) {
        if (old.items[i].parent != NO_INDEX)
            numbers[i] = call_tree_child(tree, numbers[old.items[i].parent], old.items[i].function);
        tree->nodes.items[numbers[i]].self += old.items[i].self;
        tree->nodes.items[numbers[i]].idle_self += old.items[i].idle_self;
        tree->nodes.items[numbers[i]].correction += old.items[i].correction;
        tree->nodes.items[numbers[i]].calls += old.items[i].calls;
        latencies_merge(&tree->nodes.items[numbers[i]].latencies, &old.items[i].latencies);
        latencies_deinit(&old.items[i].latencies);
    }
    call_tree_finish(tree);
    vector_deinit(&roots);
    vector_deinit(&old);
    free(numbers);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t root, uint32_t node, uint32_t *depth)
{
    const struct tree_node *nodes = tree->nodes.items;
    if (nodes[node].first_child != NO_INDEX) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node != root && nodes[node].next_sibling == NO_INDEX; --*depth)
        node = nodes[node].parent;
    return node == root ? NO_INDEX : nodes[node].next_sibling;
}

uint64_t call_tree_lightest_shown(const struct call_tree *tree, uint32_t root, size_t limit)
{
    address_vector weights = {0};
    uint32_t depth = 0;
    for (uint32_t node = root; (node = call_tree_next(tree, root, node, &depth)) != NO_INDEX;)
        vector_push(&weights, tree->nodes.items[node].total);
    vector_sort_by_key(&weights);
    uint64_t lightest = weights.count > limit ? weights.items[weights.count - limit] : 0;
    vector_deinit(&weights);
    return lightest;
}

const char *call_tree_module_path(const struct call_tree *tree, uint32_t function)
{
    uint32_t module = tree->functions.items[function].module;
    return module == NO_INDEX ? "" : tree->modules.items[module].path;
}

char *thread_label(const struct tree_thread *thread, enum grouping grouping)
{
    if (grouping == GROUP_BY_RANK)
        return thread->rank == NO_RANK ? text_copy("no rank") : text_format("rank %u", thread->rank);
    char *rank = thread->rank == NO_RANK ? text_copy("") : text_format(", rank %u on %s", thread->rank, thread->host);
    char *label = grouping == GROUP_BY_THREAD ? text_format("thread %u of process %u (%s%s)", thread->thread,
                                                            thread->process, thread->name, rank)
                                              : text_format("process %u (%s%s)", thread->process, thread->name, rank);
    free(rank);
    return label;
}

const struct tree_node *call_tree_holder(const struct call_tree *tree, const struct tree_node *node)
{
    while (tree->functions.items[node->function].is_inlined && tree->nodes.items[node->parent].parent != NO_INDEX)
        node = &tree->nodes.items[node->parent];
    return node;
}

/* Adds the nodes below `root` to their functions' totals. `open` counts how often each function is on the current path,
 * so that only the outermost call of a recursion adds to `total`. */
static void add_totals(const struct call_tree *tree, uint32_t root, bool lists_inlined, struct function_total *totals,
                       struct latencies *latencies, uint32_t *open)
{
    index_vector path = {0};
    uint32_t depth = 0;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        while (path.count && path.count >= depth)
            open[path.items[--path.count]]--;
        vector_push(&path, node->function);
        struct function_total *total = &totals[(lists_inlined ? node : call_tree_holder(tree, node))->function];
        total->self += node->self;
        total->idle_self += node->idle_self;
        total->calls += node->calls;
        total->total += node->correction;
        latencies_merge(&latencies[node->function], &node->latencies);
        if (!open[node->function]++ && total == &totals[node->function]) {
            total->total += node->total;
            total->idle_total += node->idle_total;
            add_off_cpu(&total->off_cpu, node->off_cpu);
        }
    }
    vector_for_each (function, &path)
        open[*function]--;
    vector_deinit(&path);
}

static int compare_totals(const void *left, const void *right)
{
    const struct function_total *a = left;
    const struct function_total *b = right;
    int order = compare_u64(b->self - b->idle_self, a->self - a->idle_self);
    order = order ? order : compare_u64(b->self, a->self);
    order = order ? order : compare_u64(b->total, a->total);
    return order ? order : compare_u64(a->function, b->function);
}

static function_total_vector sum_up(const struct call_tree *tree, uint32_t root, bool lists_inlined)
{
    struct function_total *totals = allocate(tree->functions.count, sizeof *totals);
    uint32_t *open = allocate(tree->functions.count, sizeof *open);
    struct latencies *latencies = allocate(tree->functions.count, sizeof *latencies);
    function_total_vector rows = {0};
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        if (tree->nodes.items[i].parent == NO_INDEX && (root == NO_INDEX || root == i))
            add_totals(tree, i, lists_inlined, totals, latencies, open);
    for (uint32_t i = 0; i < tree->functions.count; i++) {
        totals[i].function = i;
        totals[i].latency = latencies_figures(&latencies[i]);
        latencies_deinit(&latencies[i]);
        if (totals[i].total || totals[i].calls)
            vector_push(&rows, totals[i]);
    }
    vector_sort(&rows, compare_totals);
    free(latencies);
    free(open);
    free(totals);
    return rows;
}

function_total_vector call_tree_totals(const struct call_tree *tree, uint32_t root)
{
    return sum_up(tree, root, false);
}

function_total_vector call_tree_source_totals(const struct call_tree *tree, uint32_t root)
{
    return sum_up(tree, root, true);
}
