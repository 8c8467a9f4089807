/* Works out the forecast. Taken branches are counted from the plan's order. The hard part is the share of new code.
 *
 * Control leaks into old code through an unresolved jump, or an entry that has no patch, and stays there until it
 * meets a patch or leaves the function. To find each block's share of that, the flow in new code and the flow in old
 * code are pushed through the blocks together. A loop fills up slowly, but with both alike, so their ratio converges
 * in a few rounds. */
#include "rewrite/layout/forecast.h"

#include "base/map.h"
#include "base/memory.h"

enum {
    ROUNDS = 64
};

/* How often something runs in the copy, and how often in the original. */
struct flow {
    double in_new;
    double in_old;
};

struct forecaster {
    const struct plan *plan;
    const struct profile *profile;
    struct map entries;        /* whether each entry that old code may reach is patched, by its address */
    struct map import_entries; /* the addresses of the functions that have one */
    struct map promotions;     /* the set of all, by promotion_key */
    struct map direct_flow;    /* by entry: how often a copy comes straight there */
    struct map leaks;          /* by address: how often an unresolved jump goes there */
    struct forecast forecast;
};

/* The flow through one function's ranges of the profile. Ranges that several profiles have are added up. */
struct function_flow {
    VECTOR(struct profile_range) ranges;
    struct flow *from_outside; /* by range: what has arrived and is not passed on yet */
    struct flow *total;        /* by range: all that has passed through */
};

static uint64_t count_in(const struct map *map, uint64_t key)
{
    uint64_t count = 0;
    map_find(map, key, &count);
    return count;
}

/* Packs both addresses into one key. Their low bits are enough, since code spans at most 1 GiB. */
static uint64_t promotion_key(uint64_t from, uint64_t to)
{
    return (from & INT32_MAX) << 32 | (uint32_t)to;
}

static bool is_moved(const struct forecaster *forecaster, uint64_t address)
{
    const struct function *function = program_function_at(forecaster->plan->program, address);
    uint64_t unused;
    return function && map_find(&forecaster->entries, function->address, &unused);
}

static bool is_jump(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_TAKEN || transfer->kind == TRANSFER_UNRESOLVED_JUMP;
}

static bool stays_inside(const struct program *program, const struct transfer *transfer)
{
    return (transfer->kind == TRANSFER_FALL || transfer->kind == TRANSFER_TAKEN) &&
           program_function_at(program, transfer->from) == program_function_at(program, transfer->to);
}

static bool goes_straight_to_copy(const struct forecaster *forecaster, const struct transfer *transfer, uint64_t callee,
                                  bool is_import)
{
    if (is_import)
        return count_in(&forecaster->import_entries, callee);
    return transfer->kind < TRANSFER_UNRESOLVED_JUMP ||
           count_in(&forecaster->promotions, promotion_key(transfer->from, callee));
}

/* Counts the transfer's jumps, and notes whether it arrives in new or in old code. No profile holds the PLT's own
 * jump, so that is added for the original; a copy bypasses it. */
static void note_transfer(struct forecaster *forecaster, const struct transfer *transfer)
{
    const struct program *program = forecaster->plan->program;
    struct forecast *forecast = &forecaster->forecast;
    bool from_copy = is_moved(forecaster, transfer->from);
    bool is_direct = transfer->kind < TRANSFER_UNRESOLVED_JUMP;
    bool is_inner = stays_inside(program, transfer);
    bool is_import = !is_inner && import_of_transfer(program, transfer);
    uint64_t jumps = transfer->count * (uint64_t)(is_jump(transfer) + (is_import && is_direct));
    forecast->taken_before += jumps;
    forecast->taken_after += from_copy ? 0 : jumps;
    if (is_inner)
        return;
    uint64_t callee = final_target(program, transfer);
    if (from_copy && goes_straight_to_copy(forecaster, transfer, callee, is_import))
        *map_at(&forecaster->direct_flow, callee) += transfer->count;
    else if (count_in(&forecaster->entries, callee))
        forecast->taken_after += transfer->count;
    else if (transfer->kind == TRANSFER_UNRESOLVED_JUMP)
        *map_at(&forecaster->leaks, callee) += transfer->count;
}

static uint64_t taken_in_copy(const struct plan_function *function)
{
    uint64_t taken = 0;
    for (uint32_t position = 0; position < function->part_ends[PART_WARM]; position++) {
        const struct plan_block *block = &function->blocks.items[function->order.items[position]];
        const struct item *last = plan_item(function, block->last_item);
        uint64_t following = target_block(plan_block_after(function, position)).bits;
        if (block->exit == EXIT_TABLE || block->flow == X86_INDIRECT_JUMP || (last && last->kind == ITEM_JUMP_GOT_SLOT))
            taken += block->count;
        for (uint32_t edge = 0; edge < plan_edge_count(block); edge++)
            taken += plan_edge_at(block, edge)->target.bits == following ? 0 : plan_edge_at(block, edge)->count;
    }
    return taken;
}

static void collect_ranges(const struct forecaster *forecaster, const struct function *function,
                           struct function_flow *flow)
{
    const struct program *program = forecaster->plan->program;
    const struct profile *profile = forecaster->profile;
    for (const struct fragment *fragment = function_first_fragment(program, function); fragment;
         fragment = fragment_next(program, fragment)) {
        for (size_t i = vector_lower_bound(&profile->ranges, fragment->start);
             i < profile->ranges.count && profile->ranges.items[i].address < fragment->end; i++) {
            if (flow->ranges.count && vector_last(&flow->ranges)->address == profile->ranges.items[i].address)
                vector_last(&flow->ranges)->count += profile->ranges.items[i].count;
            else
                vector_push(&flow->ranges, profile->ranges.items[i]);
        }
    }
    vector_sort_by_key(&flow->ranges);
}

/* Shares out the flow `leaving` a range among its successors in the function, and adds it to `arriving`. */
static void pass_on(const struct forecaster *forecaster, const struct function_flow *flow, size_t index,
                    struct flow leaving, struct flow *arriving)
{
    const struct profile_range *range = &flow->ranges.items[index];
    struct transfer_range out = profile_transfers_from(forecaster->profile, range->address + range->size - 1, 1);
    for (const struct transfer *transfer = out.first; transfer != out.end; transfer++) {
        const struct profile_range *next = vector_floor(&flow->ranges, transfer->to);
        if (!next || next->address != transfer->to ||
            (transfer->kind != TRANSFER_FALL && transfer->kind != TRANSFER_TAKEN))
            continue;
        double share = (double)transfer->count / (double)max_u64(range->count, transfer->count);
        struct flow *sum = &arriving[next - flow->ranges.items];
        bool meets_patch = count_in(&forecaster->entries, next->address);
        sum->in_new += share * (leaving.in_new + (meets_patch ? leaving.in_old : 0));
        sum->in_old += meets_patch ? 0 : share * leaving.in_old;
    }
}

/* Fills in `from_outside`: whatever a range ran beyond what the function's own edges bring. Returns whether any of
 * that arrives in old code. */
static bool find_sources(const struct forecaster *forecaster, struct function_flow *flow)
{
    struct flow *inner = allocate(flow->ranges.count, sizeof *inner);
    bool leaks = false;
    for (size_t i = 0; i < flow->ranges.count; i++)
        pass_on(forecaster, flow, i, (struct flow){.in_new = (double)flow->ranges.items[i].count}, inner);
    for (size_t i = 0; i < flow->ranges.count; i++) {
        uint64_t address = flow->ranges.items[i].address;
        double outer = (double)flow->ranges.items[i].count - inner[i].in_new;
        double old = (double)count_in(&forecaster->leaks, address);
        uint64_t is_patched;
        if (map_find(&forecaster->entries, address, &is_patched) && !is_patched)
            old = outer - (double)count_in(&forecaster->direct_flow, address);
        old = old < 0.5 ? 0 : old;
        flow->from_outside[i] = (struct flow){outer > old ? outer - old : 0, old};
        leaks |= old > 0;
    }
    free(inner);
    return leaks;
}

static void propagate(const struct forecaster *forecaster, struct function_flow *flow)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < flow->ranges.count; i++) {
            struct flow moving = flow->from_outside[i];
            flow->from_outside[i] = (struct flow){0};
            flow->total[i].in_new += moving.in_new;
            flow->total[i].in_old += moving.in_old;
            if (moving.in_new + moving.in_old > 0)
                pass_on(forecaster, flow, i, moving, flow->from_outside);
        }
    }
}

static void forecast_function(struct forecaster *forecaster, const struct plan_function *function)
{
    struct function_flow flow = {0};
    collect_ranges(forecaster, function->function, &flow);
    flow.from_outside = allocate(flow.ranges.count, sizeof *flow.from_outside);
    flow.total = allocate(flow.ranges.count, sizeof *flow.total);
    if (find_sources(forecaster, &flow))
        propagate(forecaster, &flow);
    for (size_t i = 0; i < flow.ranges.count; i++) {
        const struct flow *total = &flow.total[i];
        uint64_t instructions = flow.ranges.items[i].count * flow.ranges.items[i].instructions;
        double old_share = total->in_old > 0 ? total->in_old / (total->in_old + total->in_new) : 0;
        forecaster->forecast.instructions_in_new_code +=
            instructions - min_u64(instructions, (uint64_t)(old_share * (double)instructions));
    }
    forecaster->forecast.taken_after += taken_in_copy(function);
    vector_deinit(&flow.ranges);
    free(flow.from_outside);
    free(flow.total);
}

static void note_function(struct forecaster *forecaster, const struct plan_function *function)
{
    uint64_t address = function->function->address;
    vector_for_each (entry, &function->entries)
        if (entry->patch_block != NO_INDEX || entry->address == address)
            *map_at(&forecaster->entries, entry->address) = entry->is_patched;
    if (plan_entry_at(function, internal_entry(function->function, IMPORT_ENTRY)))
        *map_at(&forecaster->import_entries, address) = true;
    vector_for_each (promotion, &function->promotions)
        *map_at(&forecaster->promotions, promotion_key(promotion->from, promotion->to)) = true;
}

struct forecast forecast_plan(const struct plan *plan, const struct profile *profile)
{
    struct forecaster forecaster = {plan, profile, .forecast.instructions = profile->instructions};
    vector_for_each (function, &plan->functions)
        note_function(&forecaster, function);
    vector_for_each (transfer, &profile->transfers)
        note_transfer(&forecaster, transfer);
    vector_for_each (function, &plan->functions)
        forecast_function(&forecaster, function);
    map_deinit(&forecaster.entries);
    map_deinit(&forecaster.direct_flow);
    map_deinit(&forecaster.leaks);
    map_deinit(&forecaster.import_entries);
    map_deinit(&forecaster.promotions);
    return forecaster.forecast;
}
