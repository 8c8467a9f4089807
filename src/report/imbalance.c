/* Compares the ranks or the threads of a call tree, by the self weight of each function under their roots. */
#include "report/imbalance.h"

#include "base/memory.h"
#include "base/numbers.h"

enum {
    IDLE_RATIO = 20,
    MIN_BUSY_TIME = 5000000, /* in nanoseconds; starting a process may take nearly that */
};

/* One root of a member. A thread has several if it has called exec, and a rank has one for each thread. */
struct member_root {
    uint64_t scope; /* only members with the same scope are compared */
    uint64_t team;
    uint64_t member;
    uint32_t root;
    bool is_idle;
};

/* What is known so far of one function in one scope. */
struct function_tally {
    struct spread spread;
    uint64_t sum;
    uint64_t weight; /* in the current member */
    uint32_t members_with_calls;
    uint32_t last_member; /* the numbers, from one, of the last member and team in which it ran */
    uint32_t last_team;
};

struct comparison {
    const struct call_tree *tree;
    VECTOR(struct member_root) roots;
    struct function_tally *tallies; /* by function */
    index_vector in_scope;          /* the functions that ran in the current scope, and in the current member */
    index_vector in_member;
    uint32_t member; /* the current numbers */
    uint32_t team;
    uint32_t team_size;
    spread_vector spreads;
};

static int compare_roots(const void *left, const void *right)
{
    const struct member_root *a = left;
    const struct member_root *b = right;
    int order = compare_u64(a->scope, b->scope);
    order = order ? order : compare_u64(a->team, b->team);
    return order ? order : compare_u64(a->member, b->member);
}

/* The outermost function below which a thread spent most of its time. Sampled stacks all begin in the C library's code
 * that starts threads, so for them it is the first function in another module. */
static uint32_t team_of(const struct call_tree *tree, const struct tree_node *root)
{
    const struct tree_node *nodes = tree->nodes.items;
    const struct tree_function *functions = tree->functions.items;
    uint32_t outermost = nodes[root->first_child].function;
    if (tree->kind == RECORDING_CALLS)
        return outermost;
    for (uint32_t index = root->first_child; index != NO_INDEX; index = nodes[index].first_child)
        if (functions[nodes[index].function].module != functions[outermost].module)
            return nodes[index].function;
    return outermost;
}

static void list_roots(struct comparison *comparison, enum grouping members)
{
    const struct call_tree *tree = comparison->tree;
    vector_for_each (node, &tree->nodes) {
        if (node->parent != NO_INDEX)
            continue;
        const struct tree_thread *thread = &tree->threads.items[node->function];
        struct member_root root = {.member = thread_group_key(thread, members), (uint32_t)(node - tree->nodes.items)};
        if (members == GROUP_BY_RANK ? thread->rank == NO_RANK : node->first_child == NO_INDEX)
            continue;
        if (members == GROUP_BY_THREAD) {
            root.scope = thread_group_key(thread, GROUP_BY_PROCESS);
            root.team = team_of(tree, node);
            root.is_idle = thread->is_idle;
        }
        vector_push(&comparison->roots, root);
    }
    vector_sort(&comparison->roots, compare_roots);
}

static void add_root(struct comparison *comparison, uint32_t root)
{
    uint32_t depth = 0;
    for (uint32_t index = root; (index = call_tree_next(comparison->tree, root, index, &depth)) != NO_INDEX;) {
        const struct tree_node *node = &comparison->tree->nodes.items[index];
        uint32_t function = call_tree_holder(comparison->tree, node)->function;
        struct function_tally *tally = &comparison->tallies[function];
        if (tally->last_member != comparison->member)
            vector_push(&comparison->in_member, function);
        tally->last_member = comparison->member;
        tally->weight += node->self;
    }
}

static void end_member(struct comparison *comparison, uint32_t thread)
{
    vector_for_each (function, &comparison->in_member) {
        struct function_tally *tally = &comparison->tallies[*function];
        struct spread *spread = &tally->spread;
        if (!tally->members_with_calls)
            vector_push(&comparison->in_scope, *function);
        spread->members += tally->last_team == comparison->team ? 0 : comparison->team_size;
        spread->lowest = tally->members_with_calls++ ? min_u64(spread->lowest, tally->weight) : tally->weight;
        spread->slowest = tally->weight >= spread->highest ? thread : spread->slowest;
        spread->highest = max_u64(spread->highest, tally->weight);
        tally->last_team = comparison->team;
        tally->sum += tally->weight;
        tally->weight = 0;
    }
    comparison->in_member.count = 0;
    comparison->member++;
}

/* Adds the team that starts at `first`, and returns the index after it. */
static size_t add_team(struct comparison *comparison, size_t first)
{
    const struct member_root *roots = comparison->roots.items;
    bool is_idle = true;
    size_t end = first;
    comparison->team++;
    comparison->team_size = 0;
    for (; end < comparison->roots.count && roots[end].scope == roots[first].scope &&
           roots[end].team == roots[first].team;
         end++) {
        comparison->team_size += end == first || roots[end].member != roots[end - 1].member;
        is_idle &= roots[end].is_idle;
    }
    for (size_t i = first; !is_idle && i < end; i++) {
        add_root(comparison, roots[i].root);
        if (i + 1 == end || roots[i + 1].member != roots[i].member)
            end_member(comparison, comparison->tree->nodes.items[roots[i].root].function);
    }
    return end;
}

static void end_scope(struct comparison *comparison)
{
    vector_for_each (function, &comparison->in_scope) {
        struct function_tally *tally = &comparison->tallies[*function];
        struct spread spread = tally->spread;
        spread.function = *function;
        spread.mean = tally->sum / max_u64(spread.members, 1);
        spread.lowest = tally->members_with_calls < spread.members ? 0 : spread.lowest;
        spread.key = ~(spread.highest - spread.mean);
        if (spread.members > 1)
            vector_push(&comparison->spreads, spread);
        *tally = (struct function_tally){0};
    }
    comparison->in_scope.count = 0;
}

spread_vector find_imbalance(const struct call_tree *tree, enum grouping members)
{
    struct comparison comparison = {tree, .tallies = allocate(tree->functions.count, sizeof(struct function_tally)),
                                    .member = 1};
    list_roots(&comparison, members);
    const struct member_root *roots = comparison.roots.items;
    for (size_t next = 0; next < comparison.roots.count;) {
        next = add_team(&comparison, next);
        if (next == comparison.roots.count || roots[next].scope != roots[next - 1].scope)
            end_scope(&comparison);
    }
    vector_sort_by_key(&comparison.spreads);
    vector_deinit(&comparison.roots);
    vector_deinit(&comparison.in_scope);
    vector_deinit(&comparison.in_member);
    free(comparison.tallies);
    return comparison.spreads;
}

/* A thread is idle if it hardly ran while it was traced, and another did far more. The second condition keeps a thread
 * that was only short of a core, and a program in which waiting is all that happens. */
void mark_idle_threads(struct call_tree *tree)
{
    uint64_t busiest = 0;
    vector_for_each (thread, &tree->threads)
        busiest = max_u64(busiest, thread->cpu_time);
    vector_for_each (thread, &tree->threads)
        thread->is_idle =
            busiest >= MIN_BUSY_TIME && thread->cpu_time < min_u64(thread->cpu_span, busiest) / IDLE_RATIO;
    bool *is_idle = allocate(tree->nodes.count, sizeof *is_idle);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct tree_node *node = &tree->nodes.items[i];
        is_idle[i] = node->parent == NO_INDEX ? tree->threads.items[node->function].is_idle : is_idle[node->parent];
        node->idle_self = is_idle[i] ? node->self : 0;
    }
    free(is_idle);
}
