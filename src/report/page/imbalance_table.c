/* Lists spreads, in the form in which assets/range.js gives those of a range. Their figures are weights. */
#include "report/page/imbalance_table.h"

#include "base/numbers.h"
#include "report/imbalance.h"
#include "report/json.h"

enum {
    MAX_ROWS = 1000
};

static json_t *spread_json(const struct call_tree *tree, const struct spread *spread, enum grouping members)
{
    const struct tree_function *function = &tree->functions.items[spread->function];
    const struct tree_thread *slowest = &tree->threads.items[spread->slowest];
    return json_pack("{so so so so so so so so}", "name", json_text(function->name), "module",
                     json_text(call_tree_module_path(tree, spread->function)), "address",
                     json_address(function->module == NO_INDEX ? 0 : function->address), "lowest",
                     json_count(spread->lowest), "mean", json_count(spread->mean), "highest",
                     json_count(spread->highest), "members", json_count(spread->members), "slowest",
                     json_count(members == GROUP_BY_RANK ? slowest->rank : slowest->thread));
}

static json_t *spreads_json(const struct call_tree *tree, enum grouping members)
{
    spread_vector spreads = find_imbalance(tree, members);
    json_t *list = json_array();
    for (size_t i = 0; i < min_u64(spreads.count, MAX_ROWS); i++)
        if (spreads.items[i].highest > spreads.items[i].mean)
            json_array_append_new(list, spread_json(tree, &spreads.items[i], members));
    vector_deinit(&spreads);
    return list;
}

json_t *imbalance_table_json(const struct call_tree *tree)
{
    return json_pack("{so so}", "threads", spreads_json(tree, GROUP_BY_THREAD), "ranks",
                     spreads_json(tree, GROUP_BY_RANK));
}
