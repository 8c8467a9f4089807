/* Control leaks into old code through an unresolved jump, or an entry that has no patch, and stays there until it
 * meets a patch or leaves the function. To find each block's share of that, both kinds of flow are pushed through
 * the blocks together. A loop fills up slowly, but with both alike, so their ratio settles in a few rounds. */
#include "layout/forecast.h"

#include "base/map.h"
#include "base/memory.h"

enum {
    ROUNDS = 64
};

struct flow {
    double in_new;
    double in_old;
};

struct forecaster {
    const struct plan *plan;
    const struct profile *profile;
    struct map entries;     /* that old code may come to, by address: whether it is patched */
    struct map direct_flow; /* by entry: how often a copy comes straight there */
    struct map leaks;       /* by address: how often an unresolved jump goes there */
    struct forecast forecast;
};

/* One function's ranges, with those of several profiles added up. */
struct function_flow {
    VECTOR(struct profile_range) ranges;
    struct flow *from_outside;
    struct flow *settled;
};

static uint64_t count_in(const struct map *map, uint64_t key)
{
    uint64_t count = 0;
    map_find(map, key, &count);
    return count;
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

static void note_transfer(struct forecaster *forecaster, const struct transfer *transfer)
{
    const struct program *program = forecaster->plan->program;
    struct forecast *forecast = &forecaster->forecast;
    bool from_copy = is_moved(forecaster, transfer->from);
    bool is_direct = transfer->kind < TRANSFER_UNRESOLVED_JUMP;
    uint64_t callee = transfer->kind == TRANSFER_CALL ? final_callee(program, transfer->to) : transfer->to;
    forecast->taken_before += is_jump(transfer) ? transfer->count : 0;
    if (is_jump(transfer) && (!from_copy || !is_direct))
        forecast->taken_after += transfer->count;
    if (stays_inside(program, transfer))
        return;
    if (from_copy && is_direct && callee == transfer->to)
        *map_at(&forecaster->direct_flow, transfer->to) += transfer->count;
    else if (count_in(&forecaster->entries, callee))
        forecast->taken_after += transfer->count;
    else if (transfer->kind == TRANSFER_UNRESOLVED_JUMP)
        *map_at(&forecaster->leaks, transfer->to) += transfer->count;
}

static uint64_t taken_in_copy(const struct plan_function *function)
{
    uint64_t taken = 0;
    for (uint32_t position = 0; position < function->hot_count; position++) {
        const struct plan_block *block = &function->blocks.items[function->order.items[position]];
        uint32_t following = position + 1 < function->hot_count ? function->order.items[position + 1] : NO_INDEX;
        bool next_follows = following != NO_INDEX && block_of_target(block->next.target) == following;
        bool taken_follows = following != NO_INDEX && block_of_target(block->taken.target) == following;
        if (block->exit == EXIT_TABLE)
            taken += block->count;
        if (block->exit == EXIT_GOTO || block->exit == EXIT_BRANCH)
            taken += next_follows ? 0 : block->next.count;
        if (block->exit == EXIT_BRANCH)
            taken += taken_follows ? 0 : block->taken.count;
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

/* Adds to `arriving` what leaves the range for others of the function. */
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

/* What a range ran beyond its inner edges came from outside. Returns whether any of that is in old code. */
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

static void settle(const struct forecaster *forecaster, struct function_flow *flow)
{
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < flow->ranges.count; i++) {
            struct flow moving = flow->from_outside[i];
            flow->from_outside[i] = (struct flow){0};
            flow->settled[i].in_new += moving.in_new;
            flow->settled[i].in_old += moving.in_old;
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
    flow.settled = allocate(flow.ranges.count, sizeof *flow.settled);
    if (find_sources(forecaster, &flow))
        settle(forecaster, &flow);
    for (size_t i = 0; i < flow.ranges.count; i++) {
        const struct flow *settled = &flow.settled[i];
        uint64_t instructions = flow.ranges.items[i].count * flow.ranges.items[i].instructions;
        double old_share = settled->in_old > 0 ? settled->in_old / (settled->in_old + settled->in_new) : 0;
        forecaster->forecast.instructions_in_new_code +=
            instructions - min_u64(instructions, (uint64_t)(old_share * (double)instructions));
    }
    forecaster->forecast.taken_after += taken_in_copy(function);
    vector_deinit(&flow.ranges);
    free(flow.from_outside);
    free(flow.settled);
}

struct forecast forecast_plan(const struct plan *plan, const struct profile *profile)
{
    struct forecaster forecaster = {plan, profile, .forecast.instructions = profile->instructions};
    vector_for_each (function, &plan->functions)
        vector_for_each (entry, &function->entries)
            if (entry->patch_block != NO_INDEX || entry->address == function->function->address)
                *map_at(&forecaster.entries, entry->address) = entry->is_patched;
    vector_for_each (transfer, &profile->transfers)
        note_transfer(&forecaster, transfer);
    vector_for_each (function, &plan->functions)
        forecast_function(&forecaster, function);
    map_deinit(&forecaster.entries);
    map_deinit(&forecaster.direct_flow);
    map_deinit(&forecaster.leaks);
    return forecaster.forecast;
}
