/* Finds the constant addresses that a register may hold at an instruction.
 *
 * An interpreter asks this at each of its thousands of dispatches, and a search backwards would visit the whole
 * function each time. So the answers for all instructions are worked out together, by passing values forwards along the
 * edges. They are kept, and brought up to date when a table has added edges. */
#include "base/memory.h"
#include "rewrite/program/lifter.h"

/* The answers for one register. */
struct constant_flow {
    struct held_constants *before; /* by instruction */
    size_t edges_seen;             /* how many of the lifter's `in_edges` they take into account */
};

static struct held_constants written_by(const struct lifter *lifter, uint32_t index)
{
    uint64_t value;
    if (x86_loads_address(&lifter->instructions.items[index], lifter->program->is_position_independent, &value))
        return (struct held_constants){value, .has_value = true};
    return (struct held_constants){.has_unknown = true};
}

static bool writes(const struct lifter *lifter, uint32_t index, uint8_t reg)
{
    return lifter->instructions.items[index].writes & x86_state_of(reg);
}

/* Adds the possibilities of `from` to `to`, and returns whether any was new. That happens at most three times. */
static bool join(struct held_constants *to, struct held_constants from)
{
    const struct held_constants old = *to;
    to->has_several |= from.has_several || (from.has_value && old.has_value && from.value != old.value);
    to->value = old.has_value ? old.value : from.value;
    to->has_value |= from.has_value;
    to->has_unknown |= from.has_unknown;
    return to->has_value != old.has_value || to->has_several != old.has_several || to->has_unknown != old.has_unknown;
}

/* Passes on what the register holds behind each pending instruction, until nothing changes. */
static void spread(const struct lifter *lifter, uint8_t reg, struct held_constants *before, index_vector *pending)
{
    while (pending->count) {
        uint32_t at = pending->items[--pending->count];
        struct held_constants after = writes(lifter, at, reg) ? written_by(lifter, at) : before[at];
        if (at + 1 < lifter->instructions.count && lifter_falls_into(lifter, at + 1) && join(&before[at + 1], after))
            vector_push(pending, at + 1);
        for (size_t i = lifter->nodes[at].first_out_edge;
             i < lifter->in_edges.count && lifter->in_edges.items[i].source == at; i++)
            if (join(&before[lifter->in_edges.items[i].target], after))
                vector_push(pending, lifter->in_edges.items[i].target);
    }
}

static void start_flow(const struct lifter *lifter, uint8_t reg, struct constant_flow *flow, index_vector *pending)
{
    flow->before = allocate(lifter->instructions.count, sizeof *flow->before);
    flow->edges_seen = lifter->in_edges.count;
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        flow->before[i].has_unknown = lifter_is_entered_from_outside(lifter, i);
        if (flow->before[i].has_unknown || writes(lifter, i, reg))
            vector_push(pending, i);
    }
}

static const struct held_constants *current_flow(struct lifter *lifter, uint8_t reg)
{
    if (!lifter->constant_flows)
        lifter->constant_flows = allocate(UINT8_MAX + 1, sizeof *lifter->constant_flows);
    struct constant_flow *flow = &lifter->constant_flows[reg];
    index_vector pending = {0};
    if (!flow->before)
        start_flow(lifter, reg, flow, &pending);
    for (; flow->edges_seen < lifter->in_edges.count; flow->edges_seen++) {
        uint32_t source = lifter->in_edges.items[flow->edges_seen].source;
        if (lifter->nodes[source].first_out_edge == flow->edges_seen)
            vector_push(&pending, source);
    }
    spread(lifter, reg, flow->before, &pending);
    vector_deinit(&pending);
    return flow->before;
}

struct held_constants lifter_constants_at(struct lifter *lifter, uint32_t index, uint8_t reg)
{
    for (uint32_t at = index; at && !lifter->nodes[at].is_leader; at--) /* a compiler's switch needs no more */
        if (writes(lifter, at - 1, reg))
            return written_by(lifter, at - 1);
    return current_flow(lifter, reg)[index];
}

void lifter_forget_constants(struct lifter *lifter)
{
    for (size_t reg = 0; lifter->constant_flows && reg <= UINT8_MAX; reg++)
        free(lifter->constant_flows[reg].before);
    free(lifter->constant_flows);
    lifter->constant_flows = NULL;
}
