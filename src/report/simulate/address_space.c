/* Applies allocations to a process's ranges, and looks addresses up in them. */
#include "report/simulate/address_space.h"

#include "base/numbers.h"

static struct data_owner *unknown_owner(const struct address_space *space)
{
    return space->owners->all.items[OTHER_UNKNOWN];
}

void address_space_finish(struct address_space *space)
{
    handover_finish(&space->handover, unknown_owner(space));
    range_set_deinit(&space->ranges);
    vector_deinit(&space->variables);
    vector_deinit(&space->scratch);
}

/* A damaged trace may give any numbers. */
static bool is_sound(const struct extent *extent)
{
    return extent->size && (extent->start | extent->size) < UINT64_C(1) << 62;
}

static struct extent extent_of_variables(const struct placed_variables *placed)
{
    const struct data_variable *first = placed->variables->items;
    const struct data_variable *last = vector_last(placed->variables);
    return (struct extent){placed->bias + first->address, last->address + last->size - first->address};
}

static struct range *add_variable_at(struct address_space *space, uint64_t address)
{
    for (size_t i = space->variables.count; i-- > 0;) {
        const struct placed_variables *placed = &space->variables.items[i];
        if (!in_range(address, placed->start, placed->size))
            continue;
        const struct data_variable *variable = vector_floor(placed->variables, address - placed->bias);
        if (!variable || !in_range(address - placed->bias, variable->address, variable->size))
            continue;
        uint64_t start = placed->bias + variable->address;
        struct data_owner *owner = owner_of_variable(space->owners, placed->module, variable);
        owner->is_thread_local = placed->variables == &owner->data->thread_locals;
        range_set_cut(&space->ranges, start, variable->size);
        return range_set_add(&space->ranges,
                             (struct extent){start, variable->size, start, owner, .has_fields = variable->type});
    }
    return NULL;
}

/* The range at this address, unless it is a block that has been freed. */
static struct range *find_live(const struct address_space *space, uint64_t address)
{
    struct range *range = range_set_find(&space->ranges, address);
    return range && !range->freer ? range : NULL;
}

static void let_linger(struct range *range, const struct turn *freer)
{
    *range = (struct range){NULL, range->extent, .freeing_turn = freer->number, .freer = freer};
}

const struct extent *address_space_find(struct address_space *space, uint32_t thread, uint64_t address,
                                        const struct range **lasting)
{
    struct range *range = range_set_find(&space->ranges, address);
    if (range && range->freer) {
        if (range->extent.thread == thread && range->freer->number == range->freeing_turn)
            return &range->extent;
        range = NULL;
    }
    if (range && range->is_contested && !space->handover.displaced.count)
        *range = (struct range){&space->ranges, range->extent};
    const struct displaced_block *displaced =
        !range || range->is_contested ? find_displaced(&space->handover, thread, address) : NULL;
    if (displaced)
        return &displaced->extent;
    if (!range && !(range = add_variable_at(space, address)))
        return NULL;
    *lasting = range;
    return &range->extent;
}

/* Moves the blocks that lie in the way of a new one aside. What is no block just loses the overlap. */
static void displace(struct address_space *space, const struct extent *block)
{
    space->scratch.count = 0;
    range_set_list(&space->ranges, block->start, block->size, &space->scratch);
    vector_for_each (old, &space->scratch) {
        struct range *range = range_set_find(&space->ranges, old->start);
        if (!range->freer &&
            (old->owner->kind != DATA_HEAP || old->has_vague_end || old->is_mapping != block->is_mapping))
            continue;
        if (!range->freer)
            vector_push(&space->handover.displaced, (struct displaced_block){*old, block->thread});
        range_set_remove(&space->ranges, range);
    }
    if (space->scratch.count)
        range_set_cut(&space->ranges, block->start, block->size);
}

/* A block of unknown size ends where the next one starts. */
static void trim_vague_end(struct address_space *space, struct extent *block)
{
    space->scratch.count = 0;
    range_set_list(&space->ranges, block->start, block->size, &space->scratch);
    vector_for_each (other, &space->scratch)
        if (other->start > block->start && find_live(space, other->start))
            block->size = min_u64(block->size, other->start - block->start);
}

void address_space_allocate(struct address_space *space, struct extent block)
{
    if (!is_sound(&block))
        return;
    if (block.has_vague_end)
        trim_vague_end(space, &block);
    const struct turn *freer = adopt_orphans(&space->handover, &block, unknown_owner(space));
    displace(space, &block);
    struct range *range = range_set_add(&space->ranges, block);
    if (freer)
        let_linger(range, freer);
    else if (space->handover.displaced.count)
        *range = (struct range){NULL, block, .is_contested = true};
}

void address_space_overwrite(struct address_space *space, struct extent extent)
{
    if (!is_sound(&extent))
        return;
    range_set_cut(&space->ranges, extent.start, extent.size);
    size_t kept = 0;
    vector_for_each (placed, &space->variables)
        if (placed->start < extent.start || placed->start + placed->size > extent.start + extent.size)
            space->variables.items[kept++] = *placed;
    space->variables.count = kept;
    if (extent.owner)
        range_set_add(&space->ranges, extent);
}

void address_space_place(struct address_space *space, struct placed_variables variables)
{
    struct extent extent = variables.variables->count ? extent_of_variables(&variables) : (struct extent){0};
    if (!is_sound(&extent))
        return;
    address_space_overwrite(space, extent);
    variables.start = extent.start;
    variables.size = extent.size;
    vector_push(&space->variables, variables);
}

/* Frees a displaced block, if this thread sees one that starts there. */
static struct extent free_displaced(struct address_space *space, uint32_t thread, uint64_t start)
{
    struct displaced_block *displaced = find_displaced(&space->handover, thread, start);
    if (!displaced || displaced->extent.start != start)
        return (struct extent){0};
    struct extent block = displaced->extent;
    remove_displaced(&space->handover, displaced);
    return block;
}

struct extent address_space_free(struct address_space *space, const struct turn *turn, uint64_t start,
                                 bool has_other_threads)
{
    struct extent block = free_displaced(space, turn->thread, start);
    struct range *range = block.owner ? NULL : find_live(space, start);
    if (range && range->extent.start == start && range->extent.owner->kind == DATA_HEAP) {
        block = range->extent;
        if (block.thread != turn->thread && has_other_threads)
            let_linger(range, turn);
        else
            range_set_remove(&space->ranges, range);
    }
    if (!block.owner && has_other_threads)
        add_orphan(&space->handover, start, (struct orphan){.turn = turn, .is_free = true}, unknown_owner(space));
    return block;
}

void address_space_unmap(struct address_space *space, uint32_t thread, uint64_t start, uint64_t size)
{
    if (!free_displaced(space, thread, start).owner)
        address_space_overwrite(space, (struct extent){start, size});
}

void address_space_list(const struct address_space *space, extent_vector *extents)
{
    size_t kept = 0;
    range_set_list(&space->ranges, 0, UINT64_MAX, extents);
    vector_for_each (extent, extents)
        if (extent->owner->kind != DATA_GLOBAL && find_live(space, extent->start))
            extents->items[kept++] = *extent;
    extents->count = kept;
}
