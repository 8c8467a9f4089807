/* Counters go on as few edges as will do, and on those that seem cheapest: the edges left out form a maximum
 * spanning tree, by guessed frequency times the cost of counting there (Knuth's method). An exact recording counts
 * every way into a block, atomically, so that nothing has to be derived from a flow that a kill may cut. */
#include "rewrite/probes/counts.h"

#include "base/groups.h"
#include "base/map.h"
#include "base/memory.h"
#include "rewrite/plan/guards.h"
#include "rewrite/probes/frequency.h"
#include "rewrite/probes/gates.h"
#include "rewrite/probes/module.h"
#include "rewrite/probes/shared_tables.h"

#include <string.h>

/* Rough costs, in instructions. */
enum {
    COST_INCREMENT = 1,
    COST_THROUGH_REGISTER = 2,
    COST_BORROWING = 5,
    COST_DETOUR = 3,
    COST_IMPOSSIBLE = 1000,
};

enum {
    MIN_TARGET_CAPACITY = 1 << 14,
    TARGETS_PER_SITE = 4,
};

struct counter {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    bool is_exact;
    struct counted_function flow;
    VECTOR(float) frequencies; /* of the flow's edges */
    uint32_t *ways_in;         /* by block, as are the next three */
    uint32_t *ways_out;
    bool *has_row;      /* of counters, by a table's index */
    uint32_t *resumers; /* the plan's block from which control goes on behind the call */
};

static void add_edge(struct counter *counter, enum flow_kind kind, uint32_t from, uint32_t to, uint64_t target,
                     float frequency)
{
    vector_push(&counter->flow.edges,
                (struct counted_edge){.target = target, .from = from, .to = to, .kind = (uint8_t)kind});
    vector_push(&counter->frequencies, frequency);
    if (from != NO_INDEX)
        counter->ways_out[from]++;
    if (to != NO_INDEX)
        counter->ways_in[to]++;
}

static void add_row_of_edges(struct counter *counter, uint32_t from, const struct jump_table *table)
{
    vector_for_each (target, &table->targets)
        add_edge(counter, FLOW_TAKEN, from, graph_block_at(counter->graph, *target), *target, 0);
    counter->has_row[from] = true;
}

static bool is_in_row(const struct counter *counter, const struct counted_edge *edge)
{
    return edge->kind == FLOW_TAKEN && counter->has_row[edge->from];
}

static void add_ways_out(struct counter *counter, uint32_t index, float frequency)
{
    const struct graph *graph = counter->graph;
    const struct block *block = &graph->blocks.items[index];
    const struct edge *edges = block_edges(graph, block);
    if (x86_suspends(block->flow)) {
        bool is_direct = block->flow == X86_CALL;
        add_edge(counter, is_direct ? FLOW_CALL : FLOW_EXIT, index, NO_INDEX, is_direct ? block->target : 0, frequency);
        if (edges[0].block != NO_INDEX)
            add_edge(counter, FLOW_RESUME, NO_INDEX, edges[0].block, edges[0].target, frequency);
        return;
    }
    const struct jump_table *shared = counter->is_exact ? NULL : shared_table_of(graph, index);
    if (shared)
        add_row_of_edges(counter, index, shared);
    for (uint32_t i = 0; !shared && i < block->edge_count; i++) {
        bool falls = x86_continues(block->flow) && i + 1 == block->edge_count;
        add_edge(counter, falls ? FLOW_FALL : FLOW_TAKEN, index, edges[i].block, edges[i].target,
                 frequency * guess_probability(counter->program, graph, block, i));
    }
    if (block->flow == X86_RETURN || has_unresolved_jump(graph, block))
        add_edge(counter, FLOW_EXIT, index, NO_INDEX, 0, block->edge_count ? 0 : frequency);
}

static void build_flow(struct counter *counter)
{
    const struct graph *graph = counter->graph;
    float *frequencies = guess_frequencies(counter->program, graph);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        vector_push(&counter->flow.blocks,
                    (struct counted_block){block->address, 0, block->size, block->instruction_count});
        if (block->is_entry)
            add_edge(counter, FLOW_ENTRY, NO_INDEX, i, block->address, 0);
        if (block->is_open)
            add_edge(counter, FLOW_LANDING, NO_INDEX, i, block->address, 0);
        add_ways_out(counter, i, frequencies[i]);
    }
    free(frequencies);
}

enum place {
    IN_SOURCE,
    IN_DESTINATION,
    ON_EDGE,
};

static uint32_t cost_in_block(const struct counter *counter, uint32_t index, const uint32_t *ways)
{
    if (index == NO_INDEX || ways[index] != 1)
        return COST_IMPOSSIBLE;
    const struct block *block = &counter->graph->blocks.items[index];
    if (block->flags_free_at != NO_OFFSET)
        return COST_INCREMENT;
    return block->register_free_at != NO_OFFSET ? COST_THROUGH_REGISTER : COST_BORROWING;
}

static x86_state live_on_edge(const struct counter *counter, const struct counted_edge *edge)
{
    return edge->to == NO_INDEX ? X86_EVERYTHING : counter->graph->blocks.items[edge->to].live;
}

static uint32_t cost_on_edge(const struct counter *counter, const struct counted_edge *edge)
{
    bool is_fallback = edge->kind == FLOW_EXIT && counter->graph->blocks.items[edge->from].table != NO_INDEX;
    if ((edge->kind == FLOW_EXIT && !is_fallback) || edge->kind == FLOW_CALL)
        return COST_IMPOSSIBLE;
    x86_state live = live_on_edge(counter, edge);
    uint32_t cost = X86_CALLER_SAVED & ~live ? COST_THROUGH_REGISTER : COST_BORROWING;
    return (live & X86_OTHER_FLAGS ? cost : COST_INCREMENT) + (edge->kind == FLOW_TAKEN ? COST_DETOUR : 0);
}

static enum place cheapest_place(const struct counter *counter, const struct counted_edge *edge, uint32_t *cost)
{
    const uint32_t costs[] = {
        [IN_SOURCE] = counter->is_exact ? COST_IMPOSSIBLE : cost_in_block(counter, edge->from, counter->ways_out),
        [IN_DESTINATION] = cost_in_block(counter, edge->to, counter->ways_in),
        [ON_EDGE] = cost_on_edge(counter, edge),
    };
    enum place best = costs[IN_DESTINATION] < costs[IN_SOURCE] ? IN_DESTINATION : IN_SOURCE;
    best = costs[ON_EDGE] < costs[best] ? ON_EDGE : best;
    *cost = costs[best];
    return best;
}

/* Entries always get a counter, so that a function's calls never rest on a subtraction. */
static void choose_counted_edges(struct counter *counter)
{
    struct counted_function *flow = &counter->flow;
    address_vector by_weight = {0};
    for (uint32_t i = 0; i < flow->edges.count; i++) {
        uint32_t cost;
        cheapest_place(counter, &flow->edges.items[i], &cost);
        float weight = counter->frequencies.items[i] * (float)cost;
        uint32_t bits; /* those of a positive float sort as it does */
        memcpy(&bits, &weight, sizeof bits);
        vector_push(&by_weight, (uint64_t)~bits << 32 | i);
    }
    vector_sort_by_key(&by_weight);

    uint32_t *groups = groups_create(flow->blocks.count + 1);
    vector_for_each (key, &by_weight) {
        struct counted_edge *edge = &flow->edges.items[(uint32_t)*key];
        edge->has_counter = edge->kind == FLOW_ENTRY || edge->kind == FLOW_LANDING || is_in_row(counter, edge) ||
                            !groups_join(groups, edge->from + 1, edge->to + 1);
    }
    free(groups);
    vector_deinit(&by_weight);
}

/* Counts where nothing is known but what is live. */
static void count_at(struct counter *counter, uint32_t block, uint64_t origin, x86_state live, uint32_t number)
{
    struct item item = {
        .kind = counter->is_exact ? ITEM_COUNT_ATOMICALLY : ITEM_COUNT, .origin = origin, .count.counter = number};
    if (counter->is_exact || !(live & X86_OTHER_FLAGS)) {
        insert_keeping_flags(counter->function, block, item, live);
        return;
    }
    x86_state dead = X86_CALLER_SAVED & ~live;
    item.kind = ITEM_COUNT_THROUGH_REGISTER;
    item.count.scratch = dead ? (uint8_t)__builtin_ctz(dead) : X86_NO_REGISTER;
    plan_insert(counter->function, block, item);
}

static void count_in_block(struct counter *counter, uint32_t index, uint32_t number)
{
    const struct block *block = &counter->graph->blocks.items[index];
    if (!counter->is_exact && block->flags_free_at != NO_OFFSET)
        count_at(counter, index, block->address + block->flags_free_at, X86_ALL_REGISTERS, number);
    else if (!counter->is_exact && block->register_free_at != NO_OFFSET)
        plan_insert(counter->function, index,
                    (struct item){.kind = ITEM_COUNT_THROUGH_REGISTER,
                                  .origin = block->address + block->register_free_at,
                                  .count = {.counter = number, .scratch = block->free_register}});
    else
        count_at(counter, index, block->address, block->live, number);
}

/* A new block that counts the edge and goes on to `next`. */
static struct target counting_block(struct counter *counter, const struct counted_edge *edge, struct target next,
                                    uint32_t rank, uint32_t number)
{
    uint64_t origin =
        edge->to == NO_INDEX ? block_last_instruction(&counter->graph->blocks.items[edge->from]) : edge->target;
    uint32_t block = plan_add_block(counter->function, (struct plan_edge){.target = next}, origin, rank);
    count_at(counter, block, origin, live_on_edge(counter, edge), number);
    return target_block(block);
}

static void count_table_entries(struct counter *counter, const struct counted_edge *edge, uint32_t number)
{
    struct plan_function *function = counter->function;
    const struct jump_table *table = &counter->graph->tables.items[counter->graph->blocks.items[edge->from].table];
    struct plan_edge *entries = function->tables.items[function->blocks.items[edge->from].table].entries.items;
    struct map counted = {0};
    for (size_t i = 0; i < table->targets.count; i++) {
        if (table->targets.items[i] != edge->target)
            continue;
        uint64_t *known = map_at(&counted, entries[i].target.bits);
        if (!*known)
            *known = counting_block(counter, edge, entries[i].target, RANK_LAST, number).bits;
        entries[i].target.bits = *known;
    }
    map_deinit(&counted);
}

static void count_way_out(struct counter *counter, const struct counted_edge *edge, uint32_t from, uint32_t number)
{
    struct plan_function *function = counter->function;
    bool is_taken_branch = edge->kind == FLOW_TAKEN && function->blocks.items[from].exit == EXIT_BRANCH;
    struct target next =
        is_taken_branch ? function->blocks.items[from].taken.target : function->blocks.items[from].next.target;
    uint32_t rank = function->blocks.items[from].rank / RANK_STEP * RANK_STEP + RANK_AFTER;
    next = counting_block(counter, edge, next, is_taken_branch ? RANK_LAST : rank, number);
    struct plan_block *block = &function->blocks.items[from];
    *(is_taken_branch ? &block->taken.target : &block->next.target) = next;
}

static void count_on_edge(struct counter *counter, const struct counted_edge *edge, uint32_t number)
{
    struct plan_function *function = counter->function;
    if (edge->kind == FLOW_ENTRY) {
        struct target stub =
            counting_block(counter, edge, target_block(edge->to), rank_of(edge->to, RANK_BEFORE), number);
        plan_entry_at(function, edge->target)->block = block_of_target(stub);
    } else if (edge->kind == FLOW_RESUME) {
        count_way_out(counter, edge, counter->resumers[edge->to], number);
    } else if (edge->kind == FLOW_EXIT) {
        count_at(counter, block_with_indirect_branch(counter->function, edge->from),
                 block_last_instruction(&counter->graph->blocks.items[edge->from]), X86_EVERYTHING, number);
    } else if (counter->graph->blocks.items[edge->from].table != NO_INDEX) {
        count_table_entries(counter, edge, number);
    } else {
        count_way_out(counter, edge, edge->from, number);
    }
}

static void add_counter(struct counter *counter, const struct counted_edge *edge, uint32_t number)
{
    uint32_t cost;
    enum place place = cheapest_place(counter, edge, &cost);
    if (edge->kind == FLOW_LANDING)
        count_at(counter, add_landing(counter->function, edge->to, edge->target), edge->target,
                 live_on_edge(counter, edge), number);
    else if (place == ON_EDGE)
        count_on_edge(counter, edge, number);
    else
        count_in_block(counter, place == IN_SOURCE ? edge->from : edge->to, number);
}

static uint32_t add_counters(struct counter *counter)
{
    uint32_t count = 0;
    uint32_t last_row = NO_INDEX;
    vector_for_each (edge, &counter->flow.edges) {
        if (is_in_row(counter, edge) && edge->from != last_row)
            count_by_index(counter->graph, last_row = edge->from, count, counter->function);
        else if (edge->has_counter && !is_in_row(counter, edge))
            add_counter(counter, edge, count);
        count += edge->has_counter;
    }
    return count;
}

static void add_fork_gates(struct counter *counter)
{
    for (uint32_t i = 0; i < counter->graph->blocks.count; i++) {
        const struct block *block = &counter->graph->blocks.items[i];
        uint32_t next = x86_suspends(block->flow) ? block_edges(counter->graph, block)->block : NO_INDEX;
        if (next != NO_INDEX)
            counter->resumers[next] = add_fork_gate(counter->program, counter->graph, i, counter->function);
    }
}

/* A site's usual target is counted in line. Returns the block that is left for the helper, which counts the rest. */
static uint32_t count_usual_target(struct plan_function *function, uint32_t block, struct item probe)
{
    uint32_t usual = plan_add_block(function, (struct plan_edge){0}, probe.origin, function->blocks.items[block].rank);
    uint32_t other = plan_add_block(function, (struct plan_edge){0}, probe.origin, RANK_LAST);
    struct target rest = target_block(plan_split_last(function, block));
    function->blocks.items[usual].next.target = function->blocks.items[other].next.target = rest;
    probe.kind = ITEM_COMPARE_USUAL;
    plan_append(function, block, probe);
    plan_branch(function, block, X86_NOT_EQUAL, (struct plan_edge){.target = target_block(other)}, target_block(usual));
    probe.kind = ITEM_COUNT_USUAL;
    plan_append(function, usual, probe);
    return other;
}

/* Comes after the counters, since a translated jump does not come back. */
static void add_sites(struct counter *counter)
{
    for (uint32_t i = 0; i < counter->graph->blocks.count; i++) {
        const struct block *block = &counter->graph->blocks.items[i];
        bool is_call = block->flow == X86_INDIRECT_CALL;
        if (!is_call && !has_unresolved_jump(counter->graph, block))
            continue;
        struct item probe = {.kind = is_call ? ITEM_REPORT_TARGET : ITEM_TRANSLATE_TARGET,
                             .origin = block_last_instruction(block),
                             .site.number = (uint32_t)counter->flow.sites.count};
        uint32_t place = block_with_indirect_branch(counter->function, i);
        enum x86_scratch scratch;
        if (!counter->is_exact && block->table == NO_INDEX &&
            guard_is_allowed(counter->program, counter->graph, probe.origin, false, &scratch)) {
            probe.site.scratch = scratch;
            place = count_usual_target(counter->function, i, probe);
        }
        plan_insert(counter->function, place, probe);
        vector_push(&counter->flow.sites, (struct counted_site){i, is_call});
    }
}

void add_counting_probes(const struct program *program, const struct graph *graph, bool is_exact,
                         struct plan_function *function, struct counting *counting)
{
    struct counter counter = {program, graph, function, is_exact, .flow.address = graph->function->address};
    counter.ways_in = allocate(graph->blocks.count, sizeof *counter.ways_in);
    counter.ways_out = allocate(graph->blocks.count, sizeof *counter.ways_out);
    counter.has_row = allocate(graph->blocks.count, sizeof *counter.has_row);
    counter.resumers = allocate(graph->blocks.count, sizeof *counter.resumers);
    build_flow(&counter);
    if (is_exact) {
        vector_for_each (edge, &counter.flow.edges)
            edge->has_counter = edge->kind != FLOW_CALL && edge->kind != FLOW_EXIT;
    } else {
        choose_counted_edges(&counter);
    }
    add_fork_gates(&counter);
    *counting = (struct counting){.counter_count = add_counters(&counter)};
    add_sites(&counter);
    add_entry_gates(graph, function);

    counting->site_count = (uint32_t)counter.flow.sites.count;
    module_put_graph(&counting->description, &counter.flow);
    counted_function_deinit(&counter.flow);
    vector_deinit(&counter.frequencies);
    free(counter.ways_in);
    free(counter.ways_out);
    free(counter.has_row);
    free(counter.resumers);
}

static void number_counters(struct plan *plan, const struct counting *countings)
{
    struct plan_runtime *runtime = &plan->runtime;
    uint32_t sites = 0;
    uint64_t landings = 0;
    for (size_t i = 0; i < plan->functions.count; i++) {
        plan->functions.items[i].first_counter = (uint32_t)runtime->counter_count;
        plan->functions.items[i].first_site = sites;
        runtime->counter_count += countings[i].counter_count;
        sites += countings[i].site_count;
        landings += plan->functions.items[i].landings.count;
    }
    runtime->site_count = sites;
    runtime->target_capacity = MIN_TARGET_CAPACITY;
    while (runtime->target_capacity < (uint64_t)TARGETS_PER_SITE * sites + landings)
        runtime->target_capacity *= 2;
}

void finish_counting(struct plan *plan, struct counting *countings, bool is_exact)
{
    plan->runtime.kind = RECORDING_COUNTS;
    plan->runtime.is_exact = is_exact;
    number_counters(plan, countings);
    begin_description(plan);
    vector_for_each (planned, &plan->functions) {
        describe_function(plan, planned, &countings->description);
        vector_deinit(&countings->description);
        countings++;
    }
    plan->runtime.key = module_end(&plan->runtime.description);
}
