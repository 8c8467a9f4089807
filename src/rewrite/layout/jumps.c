/* Three passes that take jumps out of hot paths: jump threading, switch peeling and tail duplication. */
#include "rewrite/layout/passes.h"
enum {
    MAX_THREADED = 8,   /* how many jumps in a row are followed; they may form a loop */
    MAX_TAIL_SIZE = 32, /* in bytes */
    MAX_CASES = 4,      /* that are peeled from one switch */
    CASE_TEST_SIZE = 8, /* about how many bytes the test for a case takes */
};

/* The share of a dispatch's runs that a case must have, to be tested for first. It is low because a test that fails
 * costs far less than a jump through a table, even one that is predicted. */
static const double MIN_CASE_SHARE = 0.2;
/* The share of a tail's runs that must end in a jump anyway, for it to be duplicated. The duplicate has no block to
 * fall into, so it always jumps. */
static const double MIN_JUMP_SHARE = 0.5;

static void subtract(uint64_t *count, uint64_t part)
{
    *count -= min_u64(*count, part);
}

/* Moves the edge's target past any empty blocks that only jump. Without `may_leave`, it stays a block of this copy. */
static void thread_edge(struct plan_function *function, struct plan_edge *edge, bool may_leave)
{
    for (uint32_t step = 0; step < MAX_THREADED && block_of_target(edge->target) != NO_INDEX; step++) {
        struct plan_block *jump = &function->blocks.items[block_of_target(edge->target)];
        if (jump->first_item != NO_INDEX || jump->exit != EXIT_GOTO ||
            (!may_leave && block_of_target(jump->next.target) == NO_INDEX))
            return;
        subtract(&jump->count, edge->count);
        subtract(&jump->next.count, edge->count);
        edge->target = jump->next.target;
    }
}

void thread_jumps(struct plan_function *function)
{
    vector_for_each (block, &function->blocks)
        for (uint32_t edge = 0; edge < plan_edge_count(block); edge++)
            thread_edge(function, plan_edge_at(block, edge), true);
    vector_for_each (table, &function->tables)
        vector_for_each (entry, &table->entries)
            thread_edge(function, entry, false);
}

/* Whether the block does nothing but dispatch, so that a test may skip all of it. */
static bool is_bare_dispatch(const struct plan_function *function, const struct plan_block *block)
{
    const struct x86_dispatch *form = &function->tables.items[block->table].form;
    uint32_t steps = (form->loaded != X86_NO_REGISTER ? 1U : 0U) + (form->anchor != X86_NO_REGISTER ? 1U : 0U);
    return plan_item(function, block->first_item)->kind == ITEM_TABLE_LOAD && form->index_step == 1 &&
           form->load_position == steps && !(block->live & X86_FLAGS);
}

/* The bits of the target that a table's entry leads to, past any block that only restores registers. */
static uint64_t final_block(const struct plan_function *function, const struct plan_edge *entry)
{
    uint32_t index = block_of_target(entry->target);
    const struct item *first = index == NO_INDEX ? NULL : plan_item(function, function->blocks.items[index].first_item);
    bool restores = first && (first->kind == ITEM_SET_ADDRESS || first->kind == ITEM_SET_INTEGER);
    return restores ? function->blocks.items[index].next.target.bits : entry->target.bits;
}

static bool shares_target(const struct plan_function *function, const struct plan_table *table,
                          const struct plan_edge *entry)
{
    vector_for_each (other, &table->entries)
        if (other != entry && final_block(function, other) == final_block(function, entry))
            return true;
    return false;
}

/* The table's most used entry, or NULL if none was used more than `least` times. Entries with the same target are
 * passed over: a profile counts targets, and cannot tell which of their indexes was the usual one. */
static struct plan_edge *hottest_case(const struct plan_function *function, const struct plan_table *table,
                                      uint64_t least)
{
    struct plan_edge *hottest = NULL;
    vector_for_each (entry, &table->entries)
        if (entry->count > (hottest ? hottest->count : least) && !shares_target(function, table, entry))
            hottest = entry;
    return hottest;
}

/* A peeled case skips the dispatch, which so leaves the index alone. If the edge leads to a restorer of nothing but
 * the index, this moves it past that. */
static void skip_index_restorer(struct plan_function *function, struct plan_edge *edge, uint8_t index, uint64_t number)
{
    if (block_of_target(edge->target) == NO_INDEX)
        return;
    struct plan_block *restorer = &function->blocks.items[block_of_target(edge->target)];
    const struct item *item = plan_item(function, restorer->first_item);
    if (!item || item->next != NO_INDEX || item->kind != ITEM_SET_INTEGER || item->constant.reg != index ||
        item->constant.value != number)
        return;
    subtract(&restorer->count, edge->count);
    subtract(&restorer->next.count, edge->count);
    edge->target = restorer->next.target;
}

/* Puts a test for one case before the dispatch, and returns the block that now holds the dispatch.
 *
 *     cmp  $number, %index
 *     je   hot_case
 *     jmp  *table(,%index,8)
 */
static uint32_t peel_case(struct plan_function *function, uint32_t index, struct plan_edge *hot, uint64_t number)
{
    uint32_t rest = plan_clone_block(function, function, index);
    struct plan_block *test = &function->blocks.items[index];
    test->exit_origin = plan_item(function, test->first_item)->origin;
    test->first_item = test->last_item = NO_INDEX;
    plan_append(function, index,
                (struct item){.kind = ITEM_COMPARE_INTEGER,
                              .origin = test->exit_origin,
                              .constant = {function->tables.items[test->table].form.index, number}});
    struct plan_edge hit = *hot;
    skip_index_restorer(function, &hit, function->tables.items[test->table].form.index, number);
    plan_branch(function, index, X86_EQUAL, hit, target_block(rest));
    function->blocks.items[rest].count = test->next.count;
    hot->count = 0;
    return rest;
}

void peel_hot_cases(const struct layout *layout, struct plan_function *function)
{
    for (uint32_t i = 0, count = (uint32_t)function->blocks.count; i < count; i++) {
        const struct plan_block *block = &function->blocks.items[i];
        if (block->exit != EXIT_TABLE || !block->count || !is_bare_dispatch(function, block))
            continue;
        const struct plan_table *table = &function->tables.items[block->table];
        for (uint32_t peeled = 0, dispatch = i; peeled < MAX_CASES; peeled++) {
            uint64_t least = (uint64_t)(MIN_CASE_SHARE * (double)function->blocks.items[dispatch].count);
            struct plan_edge *hot = hottest_case(function, table, least);
            if (!hot || !pays_for_bytes(layout, (double)hot->count, CASE_TEST_SIZE))
                break;
            dispatch = peel_case(function, dispatch, hot, (uint64_t)(hot - table->entries.items));
        }
    }
}

/* The share of the block's runs that do not fall through into `following`, the block behind it. */
static double share_left_by_jump(const struct plan_block *block, uint32_t following)
{
    uint64_t falls = 0;
    for (uint32_t edge = 0; edge < plan_edge_count(block); edge++)
        if (block_of_target(plan_edge_at(block, edge)->target) == following && following != NO_INDEX)
            falls += plan_edge_at(block, edge)->count;
    return 1 - (double)falls / (double)max_u64(block->count, max_u64(falls, 1));
}

/* Clones the block that `source` jumps to, moves that edge and its share of the counts to the clone, and returns the
 * clone. */
static uint32_t copy_tail(struct plan_function *function, uint32_t source)
{
    struct plan_edge edge = function->blocks.items[source].next;
    uint32_t index = plan_clone_block(function, function, block_of_target(edge.target));
    struct plan_block *tail = &function->blocks.items[block_of_target(edge.target)];
    struct plan_block *copy = &function->blocks.items[index];
    double share = (double)edge.count / (double)max_u64(tail->count, edge.count);
    copy->count = edge.count;
    subtract(&tail->count, edge.count);
    for (uint32_t i = 0; i < plan_edge_count(copy); i++) {
        plan_edge_at(copy, i)->count = (uint64_t)(share * (double)plan_edge_at(copy, i)->count);
        subtract(&plan_edge_at(tail, i)->count, plan_edge_at(copy, i)->count);
    }
    function->blocks.items[source].next.target = target_block(index);
    return index;
}

static bool pays_to_copy_tail(const struct layout *layout, const struct plan_function *function,
                              const struct plan_block *block, const uint32_t *followers)
{
    uint32_t index = block_of_target(block->next.target);
    const struct plan_block *tail = &function->blocks.items[index];
    uint32_t size = estimate_block_size(function, tail);
    double share = share_left_by_jump(tail, followers[index]);
    return tail != block && size <= MAX_TAIL_SIZE && share >= MIN_JUMP_SHARE &&
           pays_for_bytes(layout, share * (double)block->next.count, size);
}

void duplicate_tails(const struct layout *layout, struct plan_function *function)
{
    index_vector followers = {0};
    index_vector order = {0};
    vector_reserve(&followers, function->order.count);
    for (uint32_t position = 0; position < function->order.count; position++)
        followers.items[function->order.items[position]] = plan_block_after(function, position);
    for (uint32_t position = 0; position < function->order.count; position++) {
        uint32_t index = function->order.items[position];
        const struct plan_block *block = &function->blocks.items[index];
        uint32_t next = block->exit == EXIT_GOTO ? block_of_target(block->next.target) : NO_INDEX;
        vector_push(&order, index);
        if (position < function->part_ends[PART_HOT] && next != NO_INDEX && next != followers.items[index] &&
            pays_to_copy_tail(layout, function, block, followers.items))
            vector_push(&order, copy_tail(function, index));
    }
    for (size_t part = 0; part < PART_KINDS; part++)
        function->part_ends[part] += (uint32_t)(order.count - function->order.count);
    vector_deinit(&followers);
    vector_deinit(&function->order);
    function->order = order;
}
