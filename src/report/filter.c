/* Matches the names of functions, and filters a call tree by building its nodes anew. */
#include "report/filter.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>

bool function_matches(struct function_matcher *matcher, const struct call_tree *tree, uint32_t function)
{
    while (matcher->verdicts.count <= function)
        vector_push(&matcher->verdicts, 0);
    uint8_t *verdict = &matcher->verdicts.items[function];
    const char *name = tree->functions.items[function].name;
    if (!*verdict)
        *verdict = !matcher->pattern || regexec(matcher->pattern, name, 0, NULL, 0) == 0 ? 2 : 1;
    return *verdict - 1;
}

void function_matcher_deinit(struct function_matcher *matcher)
{
    vector_deinit(&matcher->verdicts);
}

/* What becomes of an old node. */
struct fate {
    uint32_t root;  /* the old one above it */
    uint32_t node;  /* the new one that takes its weight; for a root, NO_INDEX until its thread has something kept */
    uint32_t level; /* one for an outermost matching call; zero outside those */
    bool is_cut;    /* its stack stops short of the outermost stack frame */
};

struct tree_filter {
    struct call_tree *tree;
    const struct filter *filter;
    struct function_matcher matcher;
    const struct tree_node *old_nodes;
    const struct tree_thread *old_threads;
    struct fate *fates;
};

static const struct tree_thread *thread_of(const struct tree_filter *work, uint32_t root)
{
    return &work->old_threads[work->old_nodes[root].function];
}

static uint32_t new_root(struct tree_filter *work, uint32_t root)
{
    if (work->fates[root].node == NO_INDEX)
        work->fates[root].node = call_tree_root(work->tree, *thread_of(work, root));
    return work->fates[root].node;
}

static void filter_node(struct tree_filter *work, uint32_t index)
{
    struct call_tree *tree = work->tree;
    const struct tree_node *old = &work->old_nodes[index];
    struct fate *fate = &work->fates[index];
    *fate = old->parent == NO_INDEX ? (struct fate){index, NO_INDEX} : work->fates[old->parent];
    if (old->parent == NO_INDEX ||
        (work->filter->thread && work->filter->thread != thread_of(work, fate->root)->thread))
        return;
    bool has_calls = tree->kind == RECORDING_CALLS;
    tree->filtered.seen += has_calls ? old->calls : old->self;
    fate->is_cut |= tree->functions.items[old->function].is_cut;
    if (!fate->level && !function_matches(&work->matcher, tree, old->function))
        return;
    if (!fate->level++)
        fate->node = new_root(work, fate->root);
    bool is_off_cpu = tree->functions.items[old->function].state != SAMPLE_RUNNING; /* and so is no level of calls */
    if (is_off_cpu || !work->filter->depth || fate->level <= work->filter->depth) {
        fate->node = call_tree_child(tree, fate->node, old->function);
        tree->nodes.items[fate->node].calls += old->calls;
        latencies_merge(&tree->nodes.items[fate->node].latencies, &old->latencies);
        if (!work->filter->function) /* which would leave out the folded calls that this stands for */
            tree->nodes.items[fate->node].correction += old->correction;
        tree->filtered.kept += old->calls;
    }
    tree->nodes.items[fate->node].self += old->self;
    tree->filtered.kept += has_calls ? 0 : old->self;
    tree->cut += fate->is_cut ? old->self : 0;
}

void call_tree_filter(struct call_tree *tree, const struct filter *filter)
{
    if (!filter_is_set(filter))
        return;
    struct call_tree old = {.threads = tree->threads, .nodes = tree->nodes, .node_numbers = tree->node_numbers};
    struct tree_filter work = {tree,
                               filter,
                               {filter->function},
                               old.nodes.items,
                               old.threads.items,
                               allocate(old.nodes.count, sizeof *work.fates)};
    tree->threads = (__typeof__(tree->threads)){0};
    tree->nodes = (__typeof__(tree->nodes)){0};
    tree->node_numbers = (struct map){0};
    tree->cut = 0;
    vector_reserve(&tree->nodes, old.nodes.count);
    for (uint32_t i = 0; i < old.nodes.count; i++)
        filter_node(&work, i);
    free(work.fates);
    function_matcher_deinit(&work.matcher);
    call_tree_deinit(&old);
}

void call_tree_drop_unused_functions(struct call_tree *tree)
{
    __typeof__(tree->functions) old = tree->functions;
    uint32_t *numbers = allocate(old.count, sizeof *numbers); /* the new indexes, plus one */
    tree->functions = (__typeof__(old)){0};
    vector_for_each (node, &tree->nodes) {
        if (node->parent == NO_INDEX)
            continue;
        if (!numbers[node->function]) {
            vector_push(&tree->functions, old.items[node->function]);
            old.items[node->function] = (struct tree_function){0};
            numbers[node->function] = (uint32_t)tree->functions.count;
        }
        node->function = numbers[node->function] - 1;
    }
    map_deinit(&tree->function_numbers);
    map_deinit(&tree->node_numbers);
    call_tree_deinit(&(struct call_tree){.functions = old});
    free(numbers);
}

char *describe_filtered(const struct call_tree *tree, const struct filter *filter)
{
    bool has_window = filter_has_window(filter);
    const char *where = has_window ? (filter->thread ? " in this thread and window" : " in this window")
                                   : (filter->thread ? " in this thread" : "");
    const char *what =
        tree->kind == RECORDING_CALLS ? "calls" : (tree->filtered.is_from_steps ? "stack frames" : "samples");
    return text_format("The filters kept %" PRIu64 " and left out %" PRIu64 " of the %s%s.", tree->filtered.kept,
                       tree->filtered.seen - tree->filtered.kept, what, where);
}
