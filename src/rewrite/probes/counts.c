/* Chooses where counters go. What flows into a block also flows out, so the reader can derive the counts of a
 * spanning tree's edges from all others (Knuth's method). The tree that goes without counters is the heaviest one,
 * by guessed frequency times the cost of counting there.
 *
 * An exact recording instead counts every edge into a block, atomically. Then nothing has to be derived from a flow
 * that a kill may have cut short.
 *
 * A counter takes the cheapest form that what is live allows:
 *
 *     incq  counter(%rip)               where the flags are dead
 *     mov   counter(%rip), %reg         elsewhere, with a dead register, or else one that is saved on the stack
 *     lea   1(%reg), %reg
 *     mov   %reg, counter(%rip)
 */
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
    COST_BORROWING = 5, /* no register is dead, so one is saved and restored */
    COST_DETOUR = 3,    /* a taken branch must go through a new block */
    COST_IMPOSSIBLE = 1000,
};

enum {
    /* These size the hash table that counts the targets of indirect branches. */
    MIN_TARGET_CAPACITY = 1 << 14,
    TARGETS_PER_SITE = 4,
};

/* The work on one function. */
struct counter_placer {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    bool is_exact;
    struct counted_function flow; /* the graph as the recording describes it; NO_INDEX stands for all outside */
    VECTOR(float) frequencies;    /* of the flow's edges */
    uint32_t *edges_in;           /* by block: how many of the flow's edges enter it */
    uint32_t *edges_out;          /* by block: how many leave it */
    bool *has_row;                /* by block: whether it counts by its table's index (see shared_tables.h) */
    uint32_t *resumers;           /* by block behind a call: the plan's block that leads there, which may be a gate */
};

static void add_edge(struct counter_placer *placer, enum flow_kind kind, uint32_t from, uint32_t to, uint64_t target,
                     float frequency)
{
    vector_push(&placer->flow.edges,
                (struct counted_edge){.target = target, .from = from, .to = to, .kind = (uint8_t)kind});
    vector_push(&placer->frequencies, frequency);
    if (from != NO_INDEX)
        placer->edges_out[from]++;
    if (to != NO_INDEX)
        placer->edges_in[to]++;
}

static void add_row_of_edges(struct counter_placer *placer, uint32_t from, const struct jump_table *table)
{
    vector_for_each (target, &table->targets)
        add_edge(placer, FLOW_TAKEN, from, graph_block_at(placer->graph, *target), *target, 0);
    placer->has_row[from] = true;
}

static bool is_in_row(const struct counter_placer *placer, const struct counted_edge *edge)
{
    return edge->kind == FLOW_TAKEN && placer->has_row[edge->from];
}

static void add_edges_out(struct counter_placer *placer, uint32_t index, float frequency)
{
    const struct graph *graph = placer->graph;
    const struct block *block = &graph->blocks.items[index];
    const struct edge *edges = block_edges(graph, block);
    if (x86_suspends(block->flow)) {
        bool is_direct = block->flow == X86_CALL;
        add_edge(placer, is_direct ? FLOW_CALL : FLOW_EXIT, index, NO_INDEX, is_direct ? block->target : 0, frequency);
        if (edges[0].block != NO_INDEX)
            add_edge(placer, FLOW_RESUME, NO_INDEX, edges[0].block, edges[0].target, frequency);
        return;
    }
    const struct jump_table *shared = placer->is_exact ? NULL : shared_table_of(graph, index);
    if (shared)
        add_row_of_edges(placer, index, shared);
    for (uint32_t i = 0; !shared && i < block->edge_count; i++) {
        bool falls = x86_continues(block->flow) && i + 1 == block->edge_count;
        add_edge(placer, falls ? FLOW_FALL : FLOW_TAKEN, index, edges[i].block, edges[i].target,
                 frequency * guess_probability(placer->program, graph, block, i));
    }
    if (block->flow == X86_RETURN || has_unresolved_jump(graph, block))
        add_edge(placer, FLOW_EXIT, index, NO_INDEX, 0, block->edge_count ? 0 : frequency);
}

static void build_flow(struct counter_placer *placer)
{
    const struct graph *graph = placer->graph;
    float *frequencies = guess_frequencies(placer->program, graph);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        vector_push(&placer->flow.blocks,
                    (struct counted_block){block->address, 0, block->size, block->instruction_count});
        if (block->is_entry)
            add_edge(placer, FLOW_ENTRY, NO_INDEX, i, block->address, 0);
        if (block->is_open)
            add_edge(placer, FLOW_LANDING, NO_INDEX, i, block->address, 0);
        add_edges_out(placer, i, frequencies[i]);
    }
    free(frequencies);
}

/* Where an edge's counter goes: into the block that it leaves or enters, or into a new block between them. */
enum place {
    IN_SOURCE,
    IN_DESTINATION,
    ON_EDGE,
};

/* The cost of counting an edge inside a block. That works only if it is the block's one edge on that side, as
 * `edge_counts` says. */
static uint32_t cost_in_block(const struct counter_placer *placer, uint32_t index, const uint32_t *edge_counts)
{
    if (index == NO_INDEX || edge_counts[index] != 1)
        return COST_IMPOSSIBLE;
    const struct block *block = &placer->graph->blocks.items[index];
    if (block->flags_free_at != NO_OFFSET)
        return COST_INCREMENT;
    return block->register_free_at != NO_OFFSET ? COST_THROUGH_REGISTER : COST_BORROWING;
}

static x86_state live_on_edge(const struct counter_placer *placer, const struct counted_edge *edge)
{
    return edge->to == NO_INDEX ? X86_EVERYTHING : placer->graph->blocks.items[edge->to].live;
}

static uint32_t cost_on_edge(const struct counter_placer *placer, const struct counted_edge *edge)
{
    bool is_fallback = edge->kind == FLOW_EXIT && placer->graph->blocks.items[edge->from].table != NO_INDEX;
    if ((edge->kind == FLOW_EXIT && !is_fallback) || edge->kind == FLOW_CALL)
        return COST_IMPOSSIBLE;
    x86_state live = live_on_edge(placer, edge);
    uint32_t cost = X86_CALLER_SAVED & ~live ? COST_THROUGH_REGISTER : COST_BORROWING;
    return (live & X86_OTHER_FLAGS ? cost : COST_INCREMENT) + (edge->kind == FLOW_TAKEN ? COST_DETOUR : 0);
}

static enum place cheapest_place(const struct counter_placer *placer, const struct counted_edge *edge, uint32_t *cost)
{
    const uint32_t costs[] = {
        [IN_SOURCE] = placer->is_exact ? COST_IMPOSSIBLE : cost_in_block(placer, edge->from, placer->edges_out),
        [IN_DESTINATION] = cost_in_block(placer, edge->to, placer->edges_in),
        [ON_EDGE] = cost_on_edge(placer, edge),
    };
    enum place best = costs[IN_DESTINATION] < costs[IN_SOURCE] ? IN_DESTINATION : IN_SOURCE;
    best = costs[ON_EDGE] < costs[best] ? ON_EDGE : best;
    *cost = costs[best];
    return best;
}

/* Builds the spanning tree by Kruskal's algorithm, and gives a counter to each edge that would close a cycle.
 * Entries always get one, so that a function's number of calls never rests on a subtraction. */
static void choose_counted_edges(struct counter_placer *placer)
{
    struct counted_function *flow = &placer->flow;
    address_vector by_weight = {0};
    for (uint32_t i = 0; i < flow->edges.count; i++) {
        uint32_t cost;
        cheapest_place(placer, &flow->edges.items[i], &cost);
        float weight = placer->frequencies.items[i] * (float)cost;
        uint32_t bits; /* those of a positive float sort as it does */
        memcpy(&bits, &weight, sizeof bits);
        vector_push(&by_weight, (uint64_t)~bits << 32 | i);
    }
    vector_sort_by_key(&by_weight);

    uint32_t *groups = groups_create(flow->blocks.count + 1);
    vector_for_each (key, &by_weight) {
        struct counted_edge *edge = &flow->edges.items[(uint32_t)*key];
        edge->has_counter = edge->kind == FLOW_ENTRY || edge->kind == FLOW_LANDING || is_in_row(placer, edge) ||
                            !groups_join(groups, edge->from + 1, edge->to + 1);
    }
    free(groups);
    vector_deinit(&by_weight);
}

/* Inserts an increment of counter `number` before the instruction at `origin`, in a form that keeps what is `live`. */
static void count_at(struct counter_placer *placer, uint32_t block, uint64_t origin, x86_state live, uint32_t number)
{
    struct item item = {
        .kind = placer->is_exact ? ITEM_COUNT_ATOMICALLY : ITEM_COUNT, .origin = origin, .count.counter = number};
    if (placer->is_exact || !(live & X86_OTHER_FLAGS)) {
        insert_keeping_flags(placer->function, block, item, live);
        return;
    }
    x86_state dead = X86_CALLER_SAVED & ~live;
    item.kind = ITEM_COUNT_THROUGH_REGISTER;
    item.count.scratch = dead ? (uint8_t)__builtin_ctz(dead) : X86_NO_REGISTER;
    plan_insert(placer->function, block, item);
}

static void count_in_block(struct counter_placer *placer, uint32_t index, uint32_t number)
{
    const struct block *block = &placer->graph->blocks.items[index];
    if (!placer->is_exact && block->flags_free_at != NO_OFFSET)
        count_at(placer, index, block->address + block->flags_free_at, X86_ALL_REGISTERS, number);
    else if (!placer->is_exact && block->register_free_at != NO_OFFSET)
        plan_insert(placer->function, index,
                    (struct item){.kind = ITEM_COUNT_THROUGH_REGISTER,
                                  .origin = block->address + block->register_free_at,
                                  .count = {.counter = number, .scratch = block->free_register}});
    else
        count_at(placer, index, block->address, block->live, number);
}

/* A new block that counts the edge and goes on to `next`. */
static struct target counting_block(struct counter_placer *placer, const struct counted_edge *edge, struct target next,
                                    uint32_t rank, uint32_t number)
{
    uint64_t origin =
        edge->to == NO_INDEX ? block_last_instruction(&placer->graph->blocks.items[edge->from]) : edge->target;
    uint32_t block = plan_add_block(placer->function, (struct plan_edge){.target = next}, origin, rank);
    count_at(placer, block, origin, live_on_edge(placer, edge), number);
    return target_block(block);
}

/* Where the counting block of a taken edge lies. Just before its target it needs no jump of its own. That is the place
 * unless other code falls into the target, and is likely to do so more often, as it is not at the head of a loop. */
static uint32_t rank_of_detour(const struct counter_placer *placer, const struct counted_edge *edge)
{
    const struct block *blocks = placer->graph->blocks.items;
    if (edge->to == NO_INDEX || !edge->to || blocks[edge->to].is_entry)
        return RANK_LAST;
    bool is_fallen_into = x86_continues(blocks[edge->to - 1].flow);
    return !is_fallen_into || edge->to <= edge->from ? rank_of(edge->to, RANK_BEFORE) : RANK_LAST;
}

/* Counts an edge of a dispatch, by sending all of the clone's entries for that target through a counting block. */
static void count_table_entries(struct counter_placer *placer, const struct counted_edge *edge, uint32_t number)
{
    struct plan_function *function = placer->function;
    const struct jump_table *table = &placer->graph->tables.items[placer->graph->blocks.items[edge->from].table];
    struct plan_edge *entries = function->tables.items[function->blocks.items[edge->from].table].entries.items;
    struct map counted = {0};
    for (size_t i = 0; i < table->targets.count; i++) {
        if (table->targets.items[i] != edge->target)
            continue;
        uint64_t *known = map_at(&counted, entries[i].target.bits);
        if (!*known)
            *known = counting_block(placer, edge, entries[i].target, rank_of_detour(placer, edge), number).bits;
        entries[i].target.bits = *known;
    }
    map_deinit(&counted);
}

static void count_edge_out(struct counter_placer *placer, const struct counted_edge *edge, uint32_t from,
                           uint32_t number)
{
    struct plan_function *function = placer->function;
    bool is_taken_branch = edge->kind == FLOW_TAKEN && function->blocks.items[from].exit == EXIT_BRANCH;
    struct target next =
        is_taken_branch ? function->blocks.items[from].taken.target : function->blocks.items[from].next.target;
    uint32_t rank = function->blocks.items[from].rank / RANK_STEP * RANK_STEP + RANK_AFTER;
    next = counting_block(placer, edge, next, is_taken_branch ? rank_of_detour(placer, edge) : rank, number);
    struct plan_block *block = &function->blocks.items[from];
    *(is_taken_branch ? &block->taken.target : &block->next.target) = next;
}

static void count_on_edge(struct counter_placer *placer, const struct counted_edge *edge, uint32_t number)
{
    struct plan_function *function = placer->function;
    if (edge->kind == FLOW_ENTRY) {
        struct target stub =
            counting_block(placer, edge, target_block(edge->to), rank_of(edge->to, RANK_BEFORE), number);
        plan_entry_at(function, edge->target)->block = block_of_target(stub);
    } else if (edge->kind == FLOW_RESUME) {
        count_edge_out(placer, edge, placer->resumers[edge->to], number);
    } else if (edge->kind == FLOW_EXIT) {
        count_at(placer, block_with_indirect_branch(placer->function, edge->from),
                 block_last_instruction(&placer->graph->blocks.items[edge->from]), X86_EVERYTHING, number);
    } else if (placer->graph->blocks.items[edge->from].table != NO_INDEX) {
        count_table_entries(placer, edge, number);
    } else {
        count_edge_out(placer, edge, edge->from, number);
    }
}

static void add_counter(struct counter_placer *placer, const struct counted_edge *edge, uint32_t number)
{
    uint32_t cost;
    enum place place = cheapest_place(placer, edge, &cost);
    if (edge->kind == FLOW_LANDING)
        count_at(placer, add_landing(placer->function, edge->to, edge->target), edge->target,
                 live_on_edge(placer, edge), number);
    else if (place == ON_EDGE)
        count_on_edge(placer, edge, number);
    else
        count_in_block(placer, place == IN_SOURCE ? edge->from : edge->to, number);
}

/* Adds the probes for all edges that have counters. Returns how many counters there are. */
static uint32_t add_counters(struct counter_placer *placer)
{
    uint32_t count = 0;
    uint32_t last_row = NO_INDEX;
    vector_for_each (edge, &placer->flow.edges) {
        if (is_in_row(placer, edge) && edge->from != last_row)
            count_by_index(placer->graph, last_row = edge->from, count, placer->function);
        else if (edge->has_counter && !is_in_row(placer, edge))
            add_counter(placer, edge, count);
        count += edge->has_counter;
    }
    return count;
}

static void add_fork_gates(struct counter_placer *placer)
{
    for (uint32_t i = 0; i < placer->graph->blocks.count; i++) {
        const struct block *block = &placer->graph->blocks.items[i];
        uint32_t next = x86_suspends(block->flow) ? block_edges(placer->graph, block)->block : NO_INDEX;
        if (next != NO_INDEX)
            placer->resumers[next] = add_fork_gate(placer->program, placer->graph, i, placer->function);
    }
}

/* Counts a site's usual target in line, which saves the call of the runtime's helper. Returns the empty block in
 * which the caller puts that call, for all other targets.
 *
 *             lea   module(%rip), %r11
 *             add   usual_distance(%rip), %r11
 *             cmp   OPERAND, %r11
 *             jne   other
 *             incq  usual_count(%rip)
 *     rest:   call  *OPERAND
 *             ...
 *     other:  push  OPERAND; push $site; call helper
 *             jmp   rest
 */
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

/* Adds the probes that record the targets of indirect branches. They must come behind the counters, since control
 * does not come back from a jump that the runtime translates. */
static void add_sites(struct counter_placer *placer)
{
    for (uint32_t i = 0; i < placer->graph->blocks.count; i++) {
        const struct block *block = &placer->graph->blocks.items[i];
        bool is_call = block->flow == X86_INDIRECT_CALL;
        if (!is_call && !has_unresolved_jump(placer->graph, block))
            continue;
        struct item probe = {.kind = is_call ? ITEM_REPORT_TARGET : ITEM_TRANSLATE_TARGET,
                             .origin = block_last_instruction(block),
                             .site.number = (uint32_t)placer->flow.sites.count};
        uint32_t place = block_with_indirect_branch(placer->function, i);
        enum x86_scratch scratch;
        if (!placer->is_exact && block->table == NO_INDEX &&
            guard_is_allowed(placer->program, placer->graph, probe.origin, false, &scratch)) {
            probe.site.scratch = scratch;
            place = count_usual_target(placer->function, i, probe);
        }
        plan_insert(placer->function, place, probe);
        vector_push(&placer->flow.sites, (struct counted_site){i, is_call});
    }
}

void add_counting_probes(const struct program *program, const struct graph *graph, bool is_exact,
                         struct plan_function *function, struct counting *counting)
{
    struct counter_placer placer = {program, graph, function, is_exact, .flow.address = graph->function->address};
    placer.edges_in = allocate(graph->blocks.count, sizeof *placer.edges_in);
    placer.edges_out = allocate(graph->blocks.count, sizeof *placer.edges_out);
    placer.has_row = allocate(graph->blocks.count, sizeof *placer.has_row);
    placer.resumers = allocate(graph->blocks.count, sizeof *placer.resumers);
    build_flow(&placer);
    if (is_exact) {
        vector_for_each (edge, &placer.flow.edges)
            edge->has_counter = edge->kind != FLOW_CALL && edge->kind != FLOW_EXIT;
    } else {
        choose_counted_edges(&placer);
    }
    add_fork_gates(&placer);
    *counting = (struct counting){.counter_count = add_counters(&placer)};
    add_sites(&placer);
    add_entry_gates(graph, function);

    counting->site_count = (uint32_t)placer.flow.sites.count;
    module_put_graph(&counting->description, &placer.flow);
    counted_function_deinit(&placer.flow);
    vector_deinit(&placer.frequencies);
    free(placer.edges_in);
    free(placer.edges_out);
    free(placer.has_row);
    free(placer.resumers);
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
