/* Compares the ranks of a call tree, by the self time of each function under each rank's root. */
#include "report/imbalance.h"

#include "base/memory.h"
#include "base/numbers.h"

static void add_rank(const struct call_tree *tree, uint32_t root, uint32_t rank, struct spread *spreads)
{
    function_total_vector totals = call_tree_totals(tree, root);
    vector_for_each (total, &totals) {
        struct spread *spread = &spreads[total->function];
        spread->lowest = spread->ranks++ ? min_u64(spread->lowest, total->self) : total->self;
        spread->slowest_rank = total->self >= spread->highest ? rank : spread->slowest_rank;
        spread->highest = max_u64(spread->highest, total->self);
        spread->mean += total->self;
    }
    vector_deinit(&totals);
}

spread_vector find_imbalance(const struct call_tree *tree)
{
    struct spread *spreads = allocate(tree->functions.count, sizeof *spreads);
    spread_vector rows = {0};
    uint32_t ranks = 0;
    for (uint32_t root = 0; root < tree->nodes.count && tree->nodes.items[root].parent == NO_INDEX; root++) {
        uint32_t rank = tree->threads.items[tree->nodes.items[root].function].rank;
        if (rank != NO_RANK)
            add_rank(tree, root, rank, spreads);
        ranks += rank != NO_RANK;
    }
    for (uint32_t i = 0; ranks > 1 && i < tree->functions.count; i++) {
        struct spread spread = spreads[i];
        spread.function = i;
        spread.mean /= ranks;
        spread.lowest = spread.ranks < ranks ? 0 : spread.lowest;
        spread.excess = ~(spread.highest - spread.mean);
        if (spread.ranks)
            vector_push(&rows, spread);
    }
    vector_sort_by_key(&rows);
    free(spreads);
    return rows;
}
