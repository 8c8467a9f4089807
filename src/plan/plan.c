#include "plan/plan.h"

#include "base/memory.h"

void plan_function_deinit(struct plan_function *function)
{
    vector_for_each (table, &function->tables)
        vector_deinit(&table->entries);
    vector_deinit(&function->blocks);
    vector_deinit(&function->items);
    vector_deinit(&function->tables);
    vector_deinit(&function->entries);
    vector_deinit(&function->landings);
    vector_deinit(&function->order);
}

void plan_deinit(struct plan *plan)
{
    vector_for_each (function, &plan->functions)
        plan_function_deinit(function);
    vector_deinit(&plan->functions);
    vector_deinit(&plan->patches);
    vector_deinit(&plan->runtime.description);
}

uint32_t plan_add_block(struct plan_function *function, struct way next, uint64_t origin, uint32_t rank)
{
    vector_push(&function->blocks, (struct plan_block){.next = next,
                                                       .count = next.count,
                                                       .exit_origin = origin,
                                                       .first_item = NO_INDEX,
                                                       .last_item = NO_INDEX,
                                                       .table = NO_INDEX,
                                                       .rank = rank,
                                                       .exit = EXIT_GOTO});
    return (uint32_t)function->blocks.count - 1;
}

/* Links the item in behind `previous`, or first if that is NO_INDEX. */
static void link_item(struct plan_function *function, uint32_t block_index, uint32_t previous, struct item item)
{
    struct plan_block *block = &function->blocks.items[block_index];
    uint32_t index = (uint32_t)function->items.count;
    uint32_t *link = previous == NO_INDEX ? &block->first_item : &function->items.items[previous].next;
    item.next = *link;
    *link = index;
    if (item.next == NO_INDEX)
        block->last_item = index;
    vector_push(&function->items, item);
}

void plan_append(struct plan_function *function, uint32_t block, struct item item)
{
    link_item(function, block, function->blocks.items[block].last_item, item);
}

static void split_copy(struct plan_function *function, uint32_t block, uint32_t index, uint64_t address)
{
    struct item *head = plan_item(function, index);
    struct item tail = {.kind = ITEM_COPY, .origin = address, .size = (uint32_t)(head->origin + head->size - address)};
    head->size -= tail.size;
    link_item(function, block, index, tail);
}

/* A dispatch's guard is inserted code too, but must stay next to its branch. */
static bool must_follow_insertions(const struct item *item)
{
    return item_is_original(item) || item->kind == ITEM_COMPARE_ADDRESS || item->kind == ITEM_COMPARE_INTEGER;
}

void plan_insert(struct plan_function *function, uint32_t block, struct item item)
{
    uint32_t previous = NO_INDEX;
    for (uint32_t index = function->blocks.items[block].first_item; index != NO_INDEX;) {
        const struct item *other = plan_item(function, index);
        if (other->origin > item.origin || (other->origin == item.origin && must_follow_insertions(other)))
            break;
        if (other->kind == ITEM_COPY && item.origin < other->origin + other->size)
            split_copy(function, block, index, item.origin);
        previous = index;
        index = plan_item(function, index)->next;
    }
    link_item(function, block, previous, item);
}

void plan_order_by_rank(struct plan_function *function)
{
    address_vector keys = {0};
    vector_reserve(&keys, function->blocks.count);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        vector_push(&keys, (uint64_t)function->blocks.items[i].rank << 32 | i);
    vector_sort_by_key(&keys);

    /* A cold fragment may lie before the entry; it goes to the end. */
    const struct plan_entry *entry = plan_entry_at(function, function->function->address);
    uint64_t entry_rank = function->blocks.items[entry->block].rank;
    size_t first = vector_lower_bound(&keys, entry_rank / RANK_STEP * RANK_STEP << 32);
    function->order.count = 0;
    vector_reserve(&function->order, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        vector_push(&function->order, (uint32_t)keys.items[(first + i) % keys.count]);
    function->hot_count = (uint32_t)keys.count;
    vector_deinit(&keys);
}

struct plan_entry *plan_entry_at(const struct plan_function *function, uint64_t address)
{
    struct plan_entry *entry = vector_floor(&function->entries, address);
    return entry && entry->address == address ? entry : NULL;
}

void plan_init(const struct program *program, size_t function_count, struct plan *plan)
{
    *plan = (struct plan){.program = program};
    plan->functions.items = allocate(function_count, sizeof *plan->functions.items);
    plan->functions.count = plan->functions.capacity = function_count;
}

void plan_function_trim(struct plan_function *function)
{
    vector_trim(&function->blocks);
    vector_trim(&function->items);
    vector_trim(&function->entries);
}

bool plan_function_is_partial(const struct plan_function *function)
{
    const struct plan_entry *entry = plan_entry_at(function, function->function->address);
    return entry->patch_block != NO_INDEX && !entry->is_patched;
}
