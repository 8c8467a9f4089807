/* Maintains the list of lines, and the ends of its buckets, as reuse.h describes. */
#include "report/simulate/reuse.h"

#include "base/numbers.h"

/* Appends a node for a new line to the list's tail, and returns its index. */
static uint32_t add_oldest(struct reuse_stack *stack)
{
    uint32_t node = (uint32_t)stack->nodes.count;
    uint32_t bucket = node ? 32 - (uint32_t)__builtin_clz(node) : 0;
    vector_push(&stack->nodes, (struct reuse_node){node ? stack->oldest : NO_INDEX, NO_INDEX, bucket});
    if (node)
        stack->nodes.items[stack->oldest].older = node;
    stack->bucket_ends[bucket] = node & (node + 1) ? NO_INDEX : node;
    return stack->oldest = node;
}

/* Moves a node to the list's head. */
static void make_latest(struct reuse_stack *stack, uint32_t index)
{
    struct reuse_node *nodes = stack->nodes.items;
    struct reuse_node node = nodes[index];
    uint32_t latest = stack->bucket_ends[0];
    if (!node.bucket)
        return;
    if (stack->bucket_ends[node.bucket] == index)
        stack->bucket_ends[node.bucket] = node.newer;
    for (uint32_t bucket = 0; bucket < node.bucket; bucket++) {
        struct reuse_node *end = &nodes[stack->bucket_ends[bucket]];
        end->bucket++;
        stack->bucket_ends[bucket] = end->newer;
    }
    nodes[node.newer].older = node.older;
    *(node.older == NO_INDEX ? &stack->oldest : &nodes[node.older].newer) = node.newer;
    nodes[index] = (struct reuse_node){NO_INDEX, latest, 0};
    nodes[latest].newer = stack->bucket_ends[0] = index;
}

void reuse_add(struct reuse_stack *stack, uint64_t line)
{
    if (stack->latest_plus_one == line + 1) {
        stack->counts[0]++;
        return;
    }
    stack->latest_plus_one = line + 1;
    uint64_t *place = map_at(&stack->places, line);
    if (*place)
        stack->counts[stack->nodes.items[*place - 1].bucket]++;
    else
        *place = add_oldest(stack) + 1;
    make_latest(stack, (uint32_t)*place - 1);
}

void reuse_deinit(struct reuse_stack *stack)
{
    map_deinit(&stack->places);
    vector_deinit(&stack->nodes);
}
