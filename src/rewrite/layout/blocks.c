/* Splits a copy into its hot, warm and cold parts, and orders the blocks of each part that ran. The order comes from
 * exttsp.h. To keep that graph small, a chain of blocks that only ever ran one after the other is a single node. */
#include "base/memory.h"
#include "rewrite/layout/exttsp.h"
#include "rewrite/layout/passes.h"

enum {
    RAREST_HOT_PATH = 16 /* a path that one in this many calls takes is hot */
};

/* The work on one part. */
struct orderer {
    struct plan_function *function;
    uint32_t first;  /* the block that opens the part */
    uint64_t lowest; /* the part holds the blocks with lowest <= count < limit */
    uint64_t limit;
    uint32_t entry;            /* the block that opens the copy; it is hot whatever its count */
    uint32_t *edges_in;        /* by block: how many edges within the part lead to it */
    uint32_t *followers;       /* by block: the next block of its chain, or NO_INDEX */
    uint32_t *nodes;           /* by block: its node in `graph` */
    index_vector first_blocks; /* by node: the first block of its chain */
    struct tsp_graph graph;
};

static bool is_in_part(const struct orderer *orderer, uint32_t block)
{
    if (block == NO_INDEX || block == orderer->entry)
        return block != NO_INDEX && block == orderer->first;
    uint64_t count = orderer->function->blocks.items[block].count;
    return count >= orderer->lowest && count < orderer->limit;
}

/* Lists the block's edges that were taken and that stay within the part. Returns how many there are. */
static size_t edges_in_part(const struct orderer *orderer, uint32_t index, struct plan_edge edges[2])
{
    const struct plan_block *block = &orderer->function->blocks.items[index];
    size_t count = 0;
    if (block->exit == EXIT_BRANCH && block->taken.count && is_in_part(orderer, block_of_target(block->taken.target)))
        edges[count++] = block->taken;
    if ((block->exit == EXIT_BRANCH || block->exit == EXIT_GOTO) && block->next.count &&
        is_in_part(orderer, block_of_target(block->next.target)))
        edges[count++] = block->next;
    return is_in_part(orderer, index) ? count : 0;
}

static void find_followers(struct orderer *orderer)
{
    struct plan_edge edges[2];
    size_t count = orderer->function->blocks.count;
    for (uint32_t i = 0; i < count; i++)
        for (size_t edge = edges_in_part(orderer, i, edges); edge-- > 0;)
            orderer->edges_in[block_of_target(edges[edge].target)]++;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t next = edges_in_part(orderer, i, edges) == 1 ? block_of_target(edges[0].target) : NO_INDEX;
        bool is_bound = next != NO_INDEX && next != orderer->first && orderer->edges_in[next] == 1;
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

/* Makes a node of each chain. The first round starts at blocks that follow no other. The second finds the chains
 * that are left, which are closed loops. */
static void add_nodes(struct orderer *orderer)
{
    size_t count = orderer->function->blocks.count;
    bool *follows = allocate(count, sizeof *follows);
    for (uint32_t i = 0; i < count; i++)
        if (orderer->followers[i] != NO_INDEX)
            follows[orderer->followers[i]] = true;
    add_node(orderer, orderer->first);
    for (uint32_t round = 0; round < 2; round++)
        vector_for_each (block, &orderer->function->order)
            if (is_in_part(orderer, *block) && orderer->nodes[*block] == NO_INDEX && (round || !follows[*block]))
                add_node(orderer, *block);
    free(follows);
}

static void add_jumps(struct orderer *orderer)
{
    for (uint32_t i = 0; i < orderer->function->blocks.count; i++) {
        struct plan_edge edges[2];
        size_t count = orderer->followers[i] == NO_INDEX ? edges_in_part(orderer, i, edges) : 0;
        for (size_t edge = count; edge-- > 0;)
            vector_push(&orderer->graph.jumps,
                        (struct tsp_jump){edges[edge].count, orderer->nodes[i],
                                          orderer->nodes[block_of_target(edges[edge].target)],
                                          orderer->function->blocks.items[i].exit == EXIT_BRANCH});
    }
}

static void order_part(struct orderer orderer, index_vector *order)
{
    size_t count = orderer.function->blocks.count;
    orderer.edges_in = allocate(count, sizeof *orderer.edges_in);
    orderer.followers = allocate(count, sizeof *orderer.followers);
    orderer.nodes = allocate(count, sizeof *orderer.nodes);
    index_vector node_order = {0};

    find_followers(&orderer);
    add_nodes(&orderer);
    add_jumps(&orderer);
    exttsp_order(&orderer.graph, &node_order);
    vector_for_each (node, &node_order)
        for (uint32_t block = orderer.first_blocks.items[*node]; block != NO_INDEX; block = orderer.followers[block])
            vector_push(order, block);

    vector_deinit(&node_order);
    vector_deinit(&orderer.first_blocks);
    vector_deinit(&orderer.graph.nodes);
    vector_deinit(&orderer.graph.jumps);
    free(orderer.edges_in);
    free(orderer.followers);
    free(orderer.nodes);
}

/* Appends the part's blocks to `order` without reordering them. */
static void keep_part_order(struct orderer orderer, index_vector *order)
{
    vector_push(order, orderer.first);
    vector_for_each (block, &orderer.function->order)
        if (*block != orderer.first && is_in_part(&orderer, *block))
            vector_push(order, *block);
}

/* The count from which a block of this function goes to the hot part. That is at most a share of the function's
 * calls: a function that is nowhere hot is not worth cutting in two, nor is a path that it takes now and then. */
static uint64_t lowest_hot_count(const struct plan_function *function, uint64_t hot_count)
{
    uint64_t entries = function->blocks.items[plan_entry_at(function, function->function->address)->block].count;
    return max_u64(1, min_u64(hot_count, entries / RAREST_HOT_PATH));
}

void order_blocks(const struct layout *layout, struct plan_function *function)
{
    const struct plan_entry *import_entry = plan_entry_at(function, internal_entry(function->function, IMPORT_ENTRY));
    uint32_t entry = (import_entry ? import_entry : plan_entry_at(function, function->function->address))->block;
    struct orderer hot = {function, entry, lowest_hot_count(function, layout->hot_count), UINT64_MAX, entry};
    struct orderer warm = {function, NO_INDEX, 1, hot.lowest, entry};
    index_vector order = {0};
    void (*add_part)(struct orderer, index_vector *) =
        layout_runs_pass(layout->options, PASS_BLOCK_ORDER) ? order_part : keep_part_order;
    add_part(hot, &order);
    function->part_ends[PART_HOT] = (uint32_t)order.count;
    vector_for_each (block, &function->order)
        if (warm.first == NO_INDEX && *block != entry && is_in_part(&warm, *block))
            warm.first = *block;
    if (warm.first != NO_INDEX)
        add_part(warm, &order);
    function->part_ends[PART_WARM] = (uint32_t)order.count;
    vector_for_each (block, &function->order)
        if (*block != entry && !function->blocks.items[*block].count)
            vector_push(&order, *block);
    vector_deinit(&function->order);
    function->order = order;
}
