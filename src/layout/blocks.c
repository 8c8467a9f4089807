#include "base/memory.h"
#include "layout/exttsp.h"
#include "layout/layout.h"

enum {
    TYPICAL_INSERTED_SIZE = 7,
    TYPICAL_BRANCH_SIZE = 3,
};

/* Blocks that can only run one after the other are one node. */
struct orderer {
    struct plan_function *function;
    uint32_t entry;
    uint32_t *hot_ways_in; /* by block, as are the next two */
    uint32_t *followers;
    uint32_t *nodes;
    index_vector first_blocks; /* by node */
    struct tsp_graph graph;
};

uint32_t estimate_block_size(const struct plan_function *function, const struct plan_block *block)
{
    uint32_t size = block->exit == EXIT_BRANCH ? TYPICAL_BRANCH_SIZE : 0;
    for (const struct item *item = plan_item(function, block->first_item); item; item = plan_item(function, item->next))
        size += item_is_original(item) ? item->size : TYPICAL_INSERTED_SIZE;
    return size;
}

static bool is_hot(const struct orderer *orderer, uint32_t block)
{
    return block != NO_INDEX && (block == orderer->entry || orderer->function->blocks.items[block].count);
}

/* The hot blocks that this one goes to by a jump, a branch or falling through. Returns how many. */
static size_t hot_ways_out(const struct orderer *orderer, uint32_t index, struct way ways[2])
{
    const struct plan_block *block = &orderer->function->blocks.items[index];
    size_t count = 0;
    if (block->exit == EXIT_BRANCH && block->taken.count && is_hot(orderer, block_of_target(block->taken.target)))
        ways[count++] = block->taken;
    if ((block->exit == EXIT_BRANCH || block->exit == EXIT_GOTO) && block->next.count &&
        is_hot(orderer, block_of_target(block->next.target)))
        ways[count++] = block->next;
    return is_hot(orderer, index) ? count : 0;
}

static void find_followers(struct orderer *orderer)
{
    struct way ways[2];
    size_t count = orderer->function->blocks.count;
    for (uint32_t i = 0; i < count; i++)
        for (size_t way = hot_ways_out(orderer, i, ways); way-- > 0;)
            orderer->hot_ways_in[block_of_target(ways[way].target)]++;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t next = hot_ways_out(orderer, i, ways) == 1 ? block_of_target(ways[0].target) : NO_INDEX;
        bool is_bound = next != NO_INDEX && next != orderer->entry && orderer->hot_ways_in[next] == 1;
        orderer->followers[i] = is_bound ? next : NO_INDEX;
        orderer->nodes[i] = NO_INDEX;
    }
}

static void add_node(struct orderer *orderer, uint32_t first)
{
    const struct plan_function *function = orderer->function;
    struct tsp_node node = {.count = function->blocks.items[first].count, .size = 1};
    for (uint32_t block = first; block != NO_INDEX; block = orderer->followers[block]) {
        orderer->nodes[block] = (uint32_t)orderer->graph.nodes.count;
        node.size += estimate_block_size(function, &function->blocks.items[block]);
        if (orderer->followers[block] == first)
            orderer->followers[block] = NO_INDEX;
    }
    vector_push(&orderer->graph.nodes, node);
    vector_push(&orderer->first_blocks, first);
}

/* The second round finds loops that nothing hot leads into. */
static void add_nodes(struct orderer *orderer)
{
    size_t count = orderer->function->blocks.count;
    bool *follows = allocate(count, sizeof *follows);
    for (uint32_t i = 0; i < count; i++)
        if (orderer->followers[i] != NO_INDEX)
            follows[orderer->followers[i]] = true;
    add_node(orderer, orderer->entry);
    for (uint32_t round = 0; round < 2; round++)
        vector_for_each (block, &orderer->function->order)
            if (is_hot(orderer, *block) && orderer->nodes[*block] == NO_INDEX && (round || !follows[*block]))
                add_node(orderer, *block);
    free(follows);
}

static void add_jumps(struct orderer *orderer)
{
    for (uint32_t i = 0; i < orderer->function->blocks.count; i++) {
        struct way ways[2];
        size_t count = orderer->followers[i] == NO_INDEX ? hot_ways_out(orderer, i, ways) : 0;
        for (size_t way = count; way-- > 0;)
            vector_push(&orderer->graph.jumps,
                        (struct tsp_jump){ways[way].count, orderer->nodes[i],
                                          orderer->nodes[block_of_target(ways[way].target)],
                                          orderer->function->blocks.items[i].exit == EXIT_BRANCH});
    }
}

static void apply_order(struct orderer *orderer, const index_vector *node_order)
{
    struct plan_function *function = orderer->function;
    index_vector order = {0};
    vector_for_each (node, node_order)
        for (uint32_t block = orderer->first_blocks.items[*node]; block != NO_INDEX; block = orderer->followers[block])
            vector_push(&order, block);
    function->hot_count = (uint32_t)order.count;
    vector_for_each (block, &function->order)
        if (!is_hot(orderer, *block))
            vector_push(&order, *block);
    vector_deinit(&function->order);
    function->order = order;
}

void order_blocks(struct plan_function *function)
{
    struct orderer orderer = {.function = function,
                              .entry = plan_entry_at(function, function->function->address)->block};
    orderer.hot_ways_in = allocate(function->blocks.count, sizeof *orderer.hot_ways_in);
    orderer.followers = allocate(function->blocks.count, sizeof *orderer.followers);
    orderer.nodes = allocate(function->blocks.count, sizeof *orderer.nodes);
    index_vector node_order = {0};

    find_followers(&orderer);
    add_nodes(&orderer);
    add_jumps(&orderer);
    exttsp_order(&orderer.graph, &node_order);
    apply_order(&orderer, &node_order);

    vector_deinit(&node_order);
    vector_deinit(&orderer.first_blocks);
    vector_deinit(&orderer.graph.nodes);
    vector_deinit(&orderer.graph.jumps);
    free(orderer.hot_ways_in);
    free(orderer.followers);
    free(orderer.nodes);
}
