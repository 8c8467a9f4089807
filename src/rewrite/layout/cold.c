/* Leaves blocks that never ran out of a copy. An edge to such a block becomes a "detour", which leads to the block's
 * original. That is correct, since copy and original have the same state between any two blocks.
 *
 * Another input may take a detour, and should not then spend the rest of a long call in old code. So where old code
 * comes back to a block that did run, a patch leads it into the copy again:
 *
 *     copy:   loop: ...                      original:   cold: ...
 *                   jne  cold                                  jmp  join
 *             join: ...                                  join: jmp  join in the copy
 *
 * A detour so costs one more jump, and each call from the old block costs the jump at its callee's entry. That matters
 * only in the functions that take the most time, which keep all their blocks. */
#include "base/memory.h"
#include "binary/x86/assemble.h"
#include "rewrite/layout/passes.h"

enum {
    ENDBRANCH_SIZE = 4
};

/* How many bytes of cold code a file's copies may keep in all. A function's share is its share of the instructions
 * that ran. */
static const double KEPT_COLD_BYTES = 2 << 20;

/* What becomes of one block of the graph. */
struct fate {
    bool is_kept;          /* it is in the copy */
    bool is_detour_target; /* new code leads to its original */
    bool is_reached_old;   /* control may come to its original from a detour */
};

struct trimmer {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    struct fate *fates;     /* by block of the graph */
    index_vector unvisited; /* blocks with `is_reached_old`, whose originals have yet to be followed */
};

static bool pays_to_keep_all(const struct layout *layout, const struct graph *graph)
{
    uint64_t instructions = 0;
    uint64_t cold_size = 0;
    vector_for_each (block, &graph->blocks) {
        instructions += block->count * block->instruction_count;
        cold_size += block->count ? 0 : block->size;
    }
    return (double)instructions * KEPT_COLD_BYTES >= (double)cold_size * (double)layout->profile->instructions;
}

/* Whether a patch in the middle of the function could lead into the copy with values that break what was proven about
 * a jump table. The proofs follow the graph's edges, and an unresolved jump may take old code along another path. */
static bool has_fragile_tables(const struct graph *graph)
{
    vector_for_each (block, &graph->blocks)
        if (has_unresolved_jump(graph, block))
            return graph->tables.count;
    return false;
}

/* Keeps the blocks that ran, the function's entry, and the blocks that start under the patch of a kept entry. A detour
 * to one of those would take the room for that patch. */
static void choose_kept_blocks(struct trimmer *trimmer)
{
    const struct graph *graph = trimmer->graph;
    uint64_t opening_size = function_first_fragment(trimmer->program, graph->function)->opening_data_size;
    uint64_t patch_end = 0;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        bool is_own_entry = block->address == graph->function->address;
        trimmer->fates[i].is_kept = block->count || is_own_entry || block->address < patch_end;
        if (is_own_entry || (block->count && block->is_called))
            patch_end = block->address + max_u64(opening_size, ENDBRANCH_SIZE) + X86_JUMP_SIZE;
    }
}

static bool is_left_out(const struct trimmer *trimmer, uint32_t block)
{
    return block < trimmer->graph->blocks.count && !trimmer->fates[block].is_kept;
}

static void reach_in_old_code(struct trimmer *trimmer, uint32_t block)
{
    if (block == NO_INDEX || trimmer->fates[block].is_reached_old)
        return;
    trimmer->fates[block].is_reached_old = true;
    vector_push(&trimmer->unvisited, block);
}

/* Notes that new code leads to the block's original, which no patch may then cover. */
static void note_detour(struct trimmer *trimmer, uint32_t block)
{
    if (trimmer->fates[block].is_detour_target)
        return;
    trimmer->fates[block].is_detour_target = true;
    vector_push(&trimmer->function->added_marks,
                (struct added_mark){trimmer->graph->blocks.items[block].address, MARK_JUMPED_TO});
    reach_in_old_code(trimmer, block);
}

static void redirect_edge(void *context, struct plan_edge *edge)
{
    struct trimmer *trimmer = context;
    uint32_t block = block_of_target(edge->target);
    if (!is_left_out(trimmer, block))
        return;
    edge->target = target_address(trimmer->graph->blocks.items[block].address | TARGET_IS_ORIGINAL);
    note_detour(trimmer, block);
}

typedef void edge_visitor(void *context, struct plan_edge *edge);

/* Visits each edge that leaves a block which is reachable from an entry, or which ran. The visitor may change the
 * edge before it is followed. Returns, by block, whether it was reached; the caller frees that. */
static bool *walk_copy(struct plan_function *function, edge_visitor *visit, void *context)
{
    bool *is_reached = allocate(function->blocks.count, sizeof *is_reached);
    index_vector pending = {0};
    vector_for_each (entry, &function->entries) {
        vector_push(&pending, entry->block);
        vector_push(&pending, entry->patch_block);
    }
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (function->blocks.items[i].count)
            vector_push(&pending, i);
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        if (index == NO_INDEX || is_reached[index])
            continue;
        is_reached[index] = true;
        const struct plan_block *block = &function->blocks.items[index];
        const struct plan_table *table = block->exit == EXIT_TABLE ? &function->tables.items[block->table] : NULL;
        for (uint32_t i = 0; i < (table ? table->entries.count : plan_edge_count(block)); i++) {
            struct plan_edge *edge = table ? &table->entries.items[i] : plan_edge_at(block, i);
            if (visit)
                visit(context, edge);
            vector_push(&pending, block_of_target(edge->target));
        }
    }
    vector_deinit(&pending);
    return is_reached;
}

/* Without its entry, a landing pad or a target of another function's jump stands for its original. */
static void remove_cold_entries(struct trimmer *trimmer)
{
    struct plan_function *function = trimmer->function;
    size_t kept = 0;
    vector_for_each (entry, &function->entries) {
        if (is_left_out(trimmer, entry->block))
            note_detour(trimmer, entry->block);
        else
            function->entries.items[kept++] = *entry;
    }
    function->entries.count = kept;
}

/* Whether a five-byte patch fits at the start of the block. A shorter one is not tried, since its trampoline might
 * take room that a function's entry needs. */
static bool has_room_for_patch(const struct trimmer *trimmer, uint32_t index)
{
    const struct graph *graph = trimmer->graph;
    uint64_t start = graph->blocks.items[index].address;
    for (uint64_t address = start + 1; address < start + X86_JUMP_SIZE; address++)
        if (program_marks(trimmer->program, address) & (MARK_LANDING | MARK_READ))
            return false;
    for (uint32_t i = index + 1; i < graph->blocks.count && graph->blocks.items[i].address < start + X86_JUMP_SIZE; i++)
        if (trimmer->fates[i].is_detour_target || graph->blocks.items[i].is_entry)
            return false;
    return true;
}

/* Follows the old code from the detours, and asks for a patch at the first block on each path that ran and has room. A
 * block that returns is quicker to finish where it is. */
static void lead_back_to_copy(struct trimmer *trimmer)
{
    const struct graph *graph = trimmer->graph;
    struct plan_function *function = trimmer->function;
    size_t old_entries = function->entries.count;
    while (trimmer->unvisited.count) {
        uint32_t index = trimmer->unvisited.items[--trimmer->unvisited.count];
        const struct block *block = &graph->blocks.items[index];
        if (block->count && !block->is_entry && block->flow != X86_RETURN && has_room_for_patch(trimmer, index)) {
            vector_push(&function->entries, (struct plan_entry){block->address, index, index, false});
            continue;
        }
        for (uint32_t edge = 0; edge < block->edge_count; edge++)
            reach_in_old_code(trimmer, block_edges(graph, block)[edge].block);
    }
    if (function->entries.count > old_entries)
        vector_sort_by_key(&function->entries);
}

void trim_cold_blocks(const struct layout *layout, const struct graph *graph, struct plan_function *function)
{
    if (graph->function->must_stay_whole || has_fragile_tables(graph) || pays_to_keep_all(layout, graph))
        return;
    struct trimmer trimmer = {layout->plan->program, graph, function,
                              allocate(graph->blocks.count, sizeof *trimmer.fates)};
    choose_kept_blocks(&trimmer);
    remove_cold_entries(&trimmer);
    free(walk_copy(function, redirect_edge, &trimmer));
    lead_back_to_copy(&trimmer);
    vector_deinit(&trimmer.unvisited);
    free(trimmer.fates);
}

/* Empties the clones of the tables that no block in the order jumps through. */
static void drop_unused_tables(struct plan_function *function)
{
    bool *is_used = allocate(function->tables.count, sizeof *is_used);
    vector_for_each (index, &function->order)
        if (function->blocks.items[*index].exit == EXIT_TABLE)
            is_used[function->blocks.items[*index].table] = true;
    for (size_t i = 0; i < function->tables.count; i++)
        if (!is_used[i])
            vector_deinit(&function->tables.items[i].entries);
    free(is_used);
}

void drop_unreachable_blocks(struct plan_function *function)
{
    bool *is_reached = walk_copy(function, NULL, NULL);
    uint32_t kept = 0;
    uint32_t position = 0;
    for (size_t part = 0; part < PART_KINDS; part++) {
        for (; position < function->part_ends[part]; position++)
            if (is_reached[function->order.items[position]])
                function->order.items[kept++] = function->order.items[position];
        function->part_ends[part] = kept;
    }
    function->order.count = kept;
    drop_unused_tables(function);
    free(is_reached);
}
