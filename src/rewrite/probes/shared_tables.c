/* Finds the dispatches that share a table, and adds the probe that counts by index. */
#include "rewrite/probes/shared_tables.h"

const struct jump_table *shared_table_of(const struct graph *graph, uint32_t block)
{
    const struct block *dispatch = &graph->blocks.items[block];
    if (dispatch->table == NO_INDEX || (dispatch->live & X86_OTHER_FLAGS))
        return NULL;
    const struct jump_table *table = &graph->tables.items[dispatch->table];
    vector_for_each (other, &graph->tables)
        if (other != table && other->address == table->address && table->form.index_step == 1)
            return table;
    return NULL;
}

/* The probe goes into the block with the table's load. That lies behind any checks, so the index is within the row. */
void count_by_index(const struct graph *graph, uint32_t block, uint32_t first, struct plan_function *function)
{
    uint32_t table = function->blocks.items[block].table;
    uint32_t load = block;
    while (function->blocks.items[load].exit != EXIT_TABLE || function->blocks.items[load].table != table)
        load++;
    plan_insert(function, load,
                (struct item){.kind = ITEM_COUNT_BY_INDEX,
                              .origin = graph->blocks.items[block].address,
                              .count = {.counter = first, .table = table}});
}
