/* The operations that edit a planned copy. Items are linked by index, so inserting one moves none of the others. */
#include "rewrite/plan/function.h"

void plan_function_deinit(struct plan_function *function)
{
    vector_for_each (table, &function->tables)
        vector_deinit(&table->entries);
    vector_deinit(&function->blocks);
    vector_deinit(&function->items);
    free(function->packed);
    vector_deinit(&function->tables);
    vector_deinit(&function->entries);
    vector_deinit(&function->landings);
    vector_deinit(&function->promotions);
    vector_deinit(&function->added_marks);
    vector_deinit(&function->order);
}

uint32_t plan_add_block(struct plan_function *function, struct plan_edge next, uint64_t origin, uint32_t rank)
{
    vector_push(&function->blocks, (struct plan_block){.next = next,
                                                       .count = next.count,
                                                       .exit_origin = origin,
                                                       .live = X86_EVERYTHING,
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

void plan_prepend(struct plan_function *function, uint32_t block, struct item item)
{
    link_item(function, block, NO_INDEX, item);
}

/* Cuts the ITEM_COPY with this index in two at `address`, so that something can go in between. */
static void split_copy(struct plan_function *function, uint32_t block, uint32_t index, uint64_t address)
{
    struct item *head = plan_item(function, index);
    struct item tail = {.kind = ITEM_COPY,
                        .origin = address,
                        .original.size = (uint32_t)(head->origin + head->original.size - address)};
    head->original.size -= tail.original.size;
    link_item(function, block, index, tail);
}

/* Whether a new item with the same origin must go before this one. That holds for the original instruction, and for
 * the comparison of a dispatch's check, which must stay next to its branch. */
static bool must_follow_insertions(const struct item *item)
{
    return item_is_original(item) || item_has_trait(item, ITEM_STAYS_BY_BRANCH);
}

void plan_insert(struct plan_function *function, uint32_t block, struct item item)
{
    uint32_t previous = NO_INDEX;
    for (uint32_t index = function->blocks.items[block].first_item; index != NO_INDEX;) {
        const struct item *other = plan_item(function, index);
        if (other->origin > item.origin || (other->origin == item.origin && must_follow_insertions(other)))
            break;
        if (other->kind == ITEM_COPY && item.origin < other->origin + other->original.size)
            split_copy(function, block, index, item.origin);
        previous = index;
        index = plan_item(function, index)->next;
    }
    link_item(function, block, previous, item);
}

/* Unlinks the last original instruction, which becomes an item of its own, and returns it. */
static struct item take_last(struct plan_function *function, uint32_t index)
{
    struct plan_block *block = &function->blocks.items[index];
    struct item *last = plan_item(function, block->last_item);
    struct item taken = *last;
    block->flow = X86_NEXT;
    if (last->kind == ITEM_COPY && last->origin < block->exit_origin) {
        last->original.size = (uint32_t)(block->exit_origin - last->origin);
        return (struct item){.kind = ITEM_COPY,
                             .origin = block->exit_origin,
                             .original.size = taken.original.size - last->original.size};
    }
    uint32_t *link = &block->first_item;
    for (block->last_item = NO_INDEX; plan_item(function, *link) != last; link = &plan_item(function, *link)->next)
        block->last_item = *link;
    *link = NO_INDEX;
    return taken;
}

uint32_t plan_split_last(struct plan_function *function, uint32_t block)
{
    struct plan_block tail = function->blocks.items[block];
    struct item last = take_last(function, block);
    uint32_t index = (uint32_t)function->blocks.count;
    tail.first_item = tail.last_item = NO_INDEX;
    tail.live = X86_EVERYTHING;
    vector_push(&function->blocks, tail);
    plan_append(function, index, last);
    function->blocks.items[block].exit = EXIT_GOTO;
    function->blocks.items[block].next = (struct plan_edge){target_block(index), tail.count};
    return index;
}

void plan_replace_last(struct plan_function *function, uint32_t block, const struct item *item)
{
    take_last(function, block);
    if (item)
        plan_append(function, block, *item);
}

void plan_branch(struct plan_function *function, uint32_t block, uint8_t condition, struct plan_edge taken,
                 struct target next)
{
    struct plan_block *source = &function->blocks.items[block];
    source->exit = EXIT_BRANCH;
    source->condition = condition;
    source->taken = taken;
    source->next = (struct plan_edge){next, source->count - min_u64(source->count, taken.count)};
}

uint32_t plan_clone_block(struct plan_function *function, const struct plan_function *source, uint32_t block)
{
    struct plan_block clone = source->blocks.items[block];
    uint32_t first = clone.first_item;
    uint32_t index = (uint32_t)function->blocks.count;
    clone.first_item = clone.last_item = NO_INDEX;
    vector_push(&function->blocks, clone);
    for (uint32_t item = first; item != NO_INDEX; item = source->items.items[item].next)
        plan_append(function, index, source->items.items[item]);
    return index;
}

void plan_add_entry(struct plan_function *function, uint64_t address, uint32_t block)
{
    if (plan_entry_at(function, address))
        return;
    vector_push(&function->entries, (struct plan_entry){address, block, NO_INDEX, false});
    vector_sort_by_key(&function->entries);
}

uint32_t plan_block_after(const struct plan_function *function, uint32_t position)
{
    for (size_t part = 0; part < PART_KINDS; part++)
        if (position + 1 == function->part_ends[part])
            return NO_INDEX;
    return function->order.items[position + 1];
}

void plan_join_parts(struct plan_function *function)
{
    for (size_t part = 0; part < PART_KINDS; part++)
        function->part_ends[part] = (uint32_t)function->order.count;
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
    plan_join_parts(function);
    vector_deinit(&keys);
}

struct plan_entry *plan_entry_at(const struct plan_function *function, uint64_t address)
{
    struct plan_entry *entry = vector_floor(&function->entries, address);
    return entry && entry->address == address ? entry : NULL;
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
