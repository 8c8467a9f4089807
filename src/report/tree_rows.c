/* Turns a call tree into rows of functions, stacks, modules or callers. */
#include "report/tree_rows.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/filter.h"

enum {
    MAX_CALLERS = 100 /* in one chain, since the chains of a recursion together grow with the square of its depth */
};

uint64_t weight_unit(const struct call_tree *tree)
{
    return tree->kind == RECORDING_SAMPLES ? tree->period : 1;
}

uint64_t count_calls(const struct call_tree *tree)
{
    uint64_t calls = 0;
    vector_for_each (node, &tree->nodes)
        calls += node->calls;
    return calls;
}

size_t count_idle_threads(const struct call_tree *tree)
{
    size_t count = 0;
    vector_for_each (thread, &tree->threads)
        count += thread->is_idle;
    return count;
}

enum row_kind row_kind_of(const struct tree_view *view)
{
    if (view->callers_of)
        return ROWS_OF_CALLERS;
    if (view->shows_modules)
        return ROWS_OF_MODULES;
    return view->shows_tree ? ROWS_OF_STACKS : ROWS_OF_FUNCTIONS;
}

/* Takes the first rows, and frees the totals. */
static struct tree_rows first_rows(function_total_vector totals, size_t limit)
{
    struct tree_rows rows = {.count = totals.count};
    for (size_t i = 0; i < min_u64(totals.count, limit); i++)
        vector_push(&rows.shown, (struct tree_row){totals.items[i], 0});
    vector_deinit(&totals);
    return rows;
}

/* Takes the `limit` heaviest nodes in preorder. A caller weighs no less than its callee and comes first, so no row is
 * shown without its callers. */
static struct tree_rows choose_nodes(const struct call_tree *tree, uint32_t root, size_t limit)
{
    struct tree_rows rows = {0};
    uint64_t lightest = call_tree_lightest_shown(tree, root, limit);
    size_t room_for_lightest = limit;
    uint32_t depth = 0;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX; rows.count++)
        room_for_lightest -= tree->nodes.items[index].total > lightest;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        if (node->total < lightest || (node->total == lightest && !room_for_lightest))
            continue;
        room_for_lightest -= node->total == lightest;
        struct function_total total = {node->self,
                                       node->total,
                                       node->calls,
                                       node->function,
                                       node->idle_self,
                                       node->idle_total,
                                       latencies_figures(&node->latencies),
                                       node->off_cpu};
        vector_push(&rows.shown, (struct tree_row){total, depth - 1});
    }
    return rows;
}

/* An empty tree with the same functions, which it borrows. It needs side_tree_deinit. */
static struct call_tree side_tree(const struct call_tree *tree)
{
    struct call_tree side = {.kind = tree->kind, .functions = tree->functions};
    call_tree_root(&side, (struct tree_thread){.name = (char[]){""}});
    return side;
}

static void side_tree_deinit(struct call_tree *side)
{
    side->functions = (__typeof__(side->functions)){0};
    call_tree_deinit(side);
}

/* Folded calls have lost their callers, so the tree may give a module too low a total. It is at least that of each of
 * its functions, which is known. */
static void raise_to_functions(const struct call_tree *tree, uint32_t root, function_total_vector *modules)
{
    struct map highest = {0}; /* by module */
    function_total_vector functions = call_tree_totals(tree, root);
    vector_for_each (row, &functions) {
        uint64_t *total = map_at(&highest, tree->functions.items[row->function].module);
        *total = max_u64(*total, row->total);
    }
    vector_for_each (row, modules)
        row->total = max_u64(row->total, *map_at(&highest, tree->functions.items[row->function].module));
    vector_deinit(&functions);
    map_deinit(&highest);
}

/* Builds the tree anew with one function in the place of all those of its module, and sums that up. */
static struct tree_rows choose_modules(const struct call_tree *tree, uint32_t root, size_t limit)
{
    struct call_tree side = side_tree(tree);
    struct map stand_ins = {0}; /* by module and state: a function, plus one */
    uint32_t *numbers = allocate(tree->nodes.count, sizeof *numbers);
    uint32_t depth = 0;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        const struct tree_function *function = &tree->functions.items[node->function];
        uint64_t *stand_in = map_at(&stand_ins, (uint64_t)function->state << 32 | function->module);
        *stand_in = *stand_in ? *stand_in : node->function + 1;
        numbers[index] = call_tree_child(&side, numbers[node->parent], (uint32_t)*stand_in - 1);
        struct tree_node *merged = &side.nodes.items[numbers[index]];
        merged->self += node->self;
        merged->idle_self += node->idle_self;
        merged->calls += node->calls;
    }
    call_tree_finish(&side);
    function_total_vector totals = call_tree_source_totals(&side, 0);
    if (tree->left_out.folded)
        raise_to_functions(tree, root, &totals);
    struct tree_rows rows = first_rows(totals, limit);
    free(numbers);
    map_deinit(&stand_ins);
    side_tree_deinit(&side);
    return rows;
}

/* Adds a node of a matching function to the tree of callers, in which a node's children are those that called it. */
static void add_callers(const struct call_tree *tree, const struct tree_node *callee, bool is_recursive, uint32_t most,
                        struct call_tree *callers)
{
    uint32_t index = 0;
    const struct tree_node *node = callee;
    for (uint32_t count = 0; node->parent != NO_INDEX && count <= most; count++) {
        index = call_tree_child(callers, index, node->function);
        callers->nodes.items[index].calls += callee->calls;
        latencies_merge(&callers->nodes.items[index].latencies, &callee->latencies);
        node = &tree->nodes.items[node->parent];
    }
    callers->nodes.items[index].self += (is_recursive ? 0 : callee->total) + callee->correction;
    callers->nodes.items[index].idle_self += is_recursive ? 0 : callee->idle_total;
}

/* The weight of a recursion goes to the caller of its outermost call. */
static struct tree_rows choose_callers(const struct call_tree *tree, uint32_t root, const struct tree_view *view)
{
    struct call_tree callers = side_tree(tree);
    struct function_matcher matcher = {view->callers_of};
    uint32_t *open = allocate(tree->functions.count, sizeof *open); /* how often each is on the path */
    index_vector path = {0};
    uint32_t depth = 0;
    for (uint32_t index = root; (index = call_tree_next(tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &tree->nodes.items[index];
        while (path.count && path.count >= depth)
            open[path.items[--path.count]]--;
        if (function_matches(&matcher, tree, node->function))
            add_callers(tree, node, open[node->function], view->shows_tree ? MAX_CALLERS : 1, &callers);
        vector_push(&path, node->function);
        open[node->function]++;
    }
    call_tree_finish(&callers);
    struct tree_rows rows = choose_nodes(&callers, 0, view->limit);
    vector_deinit(&path);
    free(open);
    function_matcher_deinit(&matcher);
    side_tree_deinit(&callers);
    return rows;
}

struct tree_rows choose_rows(const struct call_tree *tree, uint32_t root, enum row_kind kind,
                             const struct tree_view *view)
{
    if (root == NO_INDEX)
        return (struct tree_rows){0};
    switch (kind) {
    case ROWS_OF_STACKS:
        return choose_nodes(tree, root, view->limit);
    case ROWS_OF_MODULES:
        return choose_modules(tree, root, view->limit);
    case ROWS_OF_CALLERS:
        return choose_callers(tree, root, view);
    default:
        return first_rows(call_tree_totals(tree, root), view->limit);
    }
}
