/* Turns a function's graph into a plain copy.
 *
 * A cloned dispatch leaves new addresses in its registers, where the original left old ones. Wherever the target
 * may read such a register, the table leads to a small block that first puts the old value back. */
#include "base/map.h"
#include "binary/x86/sequences.h"
#include "rewrite/plan/function.h"

struct copier {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    struct map restorers; /* blocks, by what they restore and where they lead */
};

static struct plan_edge way_of(const struct edge *edge)
{
    return (struct plan_edge){edge->block == NO_INDEX ? target_address(edge->target) : target_block(edge->block),
                              edge->count};
}

static void append_copy(struct copier *copier, uint32_t block, uint64_t start, uint64_t end)
{
    if (start < end)
        plan_append(copier->function, block,
                    (struct item){.kind = ITEM_COPY, .origin = start, .original.size = (uint32_t)(end - start)});
}

static void append_instructions(struct copier *copier, uint32_t block, const struct block *source, uint64_t start,
                                uint64_t end)
{
    const struct graph *graph = copier->graph;
    for (size_t i = vector_lower_bound(&graph->specials, start); i < graph->specials.count; i++) {
        const struct special_instruction *special = &graph->specials.items[i];
        if (special->address >= end || special->address > block_last_instruction(source))
            break;
        append_copy(copier, block, start, special->address);
        if (special->field_offset)
            plan_append(copier->function, block,
                        (struct item){.kind = ITEM_RELATIVE,
                                      .origin = special->address,
                                      .original = {.size = special->size,
                                                   .field_offset = special->field_offset,
                                                   .target = special->target}});
        start = special->address + special->size;
    }
    append_copy(copier, block, start, end);
}

/* Copies the block from `start` on, but for a direct jump or branch at its end. */
static void append_rest(struct copier *copier, uint32_t block, const struct block *source, uint64_t start)
{
    uint64_t end = source->address + source->size;
    bool is_exit = source->flow == X86_JUMP || source->flow == X86_BRANCH;
    bool is_relative = source->flow != X86_NEXT && source->field_offset;
    append_instructions(copier, block, source, start, is_relative ? block_last_instruction(source) : end);
    if (is_relative && !is_exit)
        plan_append(copier->function, block,
                    (struct item){.kind = source->flow == X86_CALL ? ITEM_CALL : ITEM_RELATIVE,
                                  .origin = block_last_instruction(source),
                                  .original = {.size = source->last_size,
                                               .field_offset = source->field_offset,
                                               .target = source->target}});
}

static void copy_block(struct copier *copier, uint32_t index)
{
    const struct block *source = &copier->graph->blocks.items[index];
    const struct edge *edges = block_edges(copier->graph, source);
    append_rest(copier, index, source, source->address);
    struct plan_block *block = &copier->function->blocks.items[index];
    block->exit = source->edge_count ? EXIT_GOTO : EXIT_NONE;
    block->flow = source->flow == X86_JUMP || source->flow == X86_BRANCH ? X86_NEXT : source->flow;
    if (source->edge_count)
        block->next = way_of(&edges[source->edge_count - 1]);
    if (source->flow == X86_BRANCH) {
        block->exit = EXIT_BRANCH;
        block->condition = source->condition;
        block->taken = way_of(&edges[0]);
    }
    /* After a plain instruction the frame may have changed, so a jump there unwinds as what follows. */
    if (source->flow == X86_NEXT && edges[0].block != NO_INDEX)
        block->exit_origin = edges[0].target;
}

struct restoration {
    struct item items[2];
    uint32_t count;
};

static void restore_if_live(struct restoration *restoration, x86_state live, uint8_t kind, uint8_t reg, uint64_t value)
{
    if (live & x86_state_of(reg))
        restoration->items[restoration->count++] = (struct item){.kind = kind, .constant = {reg, value}};
}

static struct restoration restoration_for(const struct copier *copier, const struct jump_table *table, bool adds_base,
                                          uint32_t entry)
{
    const struct x86_dispatch *form = &table->form;
    uint64_t target = table->targets.items[entry];
    x86_state live = graph_live_at(copier->graph, target);
    struct restoration restoration = {0};
    restore_if_live(&restoration, live, ITEM_SET_ADDRESS, form->result, target);
    if (form->loaded != form->result)
        restore_if_live(&restoration, live, ITEM_SET_INTEGER, form->loaded, target - table->anchor);
    if (adds_base && x86_dispatch_temporary(form) != form->loaded)
        restore_if_live(&restoration, live, ITEM_SET_INTEGER, form->index, entry);
    return restoration;
}

static bool does_restoration(const struct plan_function *function, uint32_t block, const struct restoration *wanted,
                             struct target target)
{
    const struct item *item = plan_item(function, function->blocks.items[block].first_item);
    for (uint32_t i = 0; i < wanted->count; i++, item = plan_item(function, item->next))
        if (!item || item->kind != wanted->items[i].kind || item->constant.reg != wanted->items[i].constant.reg ||
            item->constant.value != wanted->items[i].constant.value)
            return false;
    return !item && function->blocks.items[block].next.target.bits == target.bits;
}

/* The block that does the restoration and goes along `edge`. Dispatches share them. */
static uint32_t restorer(struct copier *copier, const struct restoration *restoration, const struct edge *edge,
                         uint64_t jump_address)
{
    struct plan_edge way = {way_of(edge).target, 0};
    uint64_t hash = way.target.bits;
    for (uint32_t i = 0; i < restoration->count; i++) {
        hash = random_next(&hash) ^ restoration->items[i].constant.reg;
        hash = random_next(&hash) ^ restoration->items[i].constant.value;
    }
    uint64_t *known = map_at(&copier->restorers, hash >> 1);
    if (*known && does_restoration(copier->function, (uint32_t)*known, restoration, way.target))
        return (uint32_t)*known;

    bool is_inner = edge->block != NO_INDEX;
    uint64_t origin = is_inner ? edge->target : jump_address;
    uint32_t block =
        plan_add_block(copier->function, way, origin, is_inner ? rank_of(edge->block, RANK_BEFORE) : RANK_LAST);
    for (uint32_t i = 0; i < restoration->count; i++) {
        struct item item = restoration->items[i];
        item.origin = origin;
        plan_append(copier->function, block, item);
    }
    *known = block;
    return block;
}

static void clone_entries(struct copier *copier, const struct block *source, const struct jump_table *table,
                          struct plan_table *clone)
{
    struct edge *edges = block_edges(copier->graph, source);
    struct map weighed = {0};
    for (uint32_t entry = 0; entry < table->targets.count; entry++) {
        const struct edge *edge = find_floor(edges, source->edge_count, sizeof *edges, table->targets.items[entry]);
        struct plan_edge way = way_of(edge);
        if ((*map_at(&weighed, edge->target))++)
            way.count = 0; /* a profile knows targets, not entries */
        struct restoration restoration = restoration_for(copier, table, clone->adds_base, entry);
        if (restoration.count) {
            uint32_t block = restorer(copier, &restoration, edge, block_last_instruction(source));
            copier->function->blocks.items[block].count += way.count;
            copier->function->blocks.items[block].next.count += way.count;
            way.target = target_block(block);
        }
        vector_push(&clone->entries, way);
    }
    map_deinit(&weighed);
}

struct guard {
    uint32_t block; /* the one being filled */
    uint32_t fallback;
    uint64_t origin;
    uint64_t passed_count;
    int16_t depth;
};

static void add_check(struct plan_function *function, struct guard *guard, struct item comparison, uint8_t fails_if)
{
    comparison.origin = guard->origin;
    plan_append(function, guard->block, comparison);
    uint32_t rest = plan_add_block(function, (struct plan_edge){.count = guard->passed_count}, guard->origin,
                                   function->blocks.items[guard->block].rank);
    function->blocks.items[rest].depth = guard->depth;
    function->blocks.items[guard->block].exit_origin = guard->origin;
    plan_branch(function, guard->block, fails_if ^ 1, (struct plan_edge){target_block(rest), guard->passed_count},
                target_block(guard->fallback));
    guard->block = rest;
}

static struct item address_comparison(const struct program *program, uint8_t reg, uint64_t address)
{
    bool is_constant = !program->is_position_independent && address <= INT32_MAX;
    return (struct item){.kind = is_constant ? ITEM_COMPARE_INTEGER : ITEM_COMPARE_ADDRESS, .constant = {reg, address}};
}

/* The quick form changes the register for a moment, and the unwinder may need rbp at any. */
static struct item base_comparison(const struct copier *copier, const struct jump_table *table)
{
    uint8_t base = table->form.base;
    if (copier->program->is_position_independent && table->form.entry_size == sizeof(uint64_t) && base != X86_RBP)
        return (struct item){.kind = ITEM_COMPARE_BASE, .base_check.table = (uint32_t)copier->function->tables.count};
    return address_comparison(copier->program, base, table->base);
}

static void add_checks(const struct copier *copier, const struct jump_table *table, struct guard *guard)
{
    struct plan_function *function = copier->function;
    const struct x86_dispatch *form = &table->form;
    if (table->needs_base_check)
        add_check(function, guard, base_comparison(copier, table), X86_NOT_EQUAL);
    if (table->needs_anchor_check)
        add_check(function, guard, address_comparison(copier->program, form->anchor, table->anchor), X86_NOT_EQUAL);
    if (table->needs_bound_check)
        add_check(function, guard,
                  (struct item){.kind = ITEM_COMPARE_INTEGER,
                                .constant = {form->index, table->targets.count * form->index_step}},
                  X86_ABOVE_OR_EQUAL);
}

/* Puts the checks in the block's place, and returns the block in which they have all passed. */
static uint32_t guard_dispatch(struct copier *copier, uint32_t index, const struct jump_table *table,
                               struct plan_table *clone)
{
    struct plan_function *function = copier->function;
    const struct block *source = &copier->graph->blocks.items[index];
    bool keeps_flags = source->live & X86_FLAGS;
    struct guard guard = {.block = index, .origin = source->address, .depth = keeps_flags ? X86_SAVED_FLAGS_DEPTH : 0};
    vector_for_each (entry, &clone->entries)
        guard.passed_count += entry->count;
    struct plan_edge failed = {.count = source->count - min_u64(source->count, guard.passed_count)};
    clone->fallback = guard.fallback = plan_add_block(function, failed, source->address, RANK_LAST);
    function->blocks.items[guard.fallback].exit = EXIT_NONE;
    function->blocks.items[guard.fallback].depth = guard.depth;

    if (keeps_flags)
        plan_append(function, index, (struct item){.kind = ITEM_SAVE_FLAGS, .origin = source->address});
    add_checks(copier, table, &guard);
    if (keeps_flags) {
        plan_append(function, guard.block, (struct item){.kind = ITEM_RESTORE_FLAGS, .origin = source->address});
        plan_append(function, guard.fallback, (struct item){.kind = ITEM_RESTORE_FLAGS, .origin = source->address});
    }
    append_rest(copier, guard.fallback, source, source->address);
    function->blocks.items[guard.block].live = source->live;
    return guard.block;
}

static void copy_dispatch(struct copier *copier, uint32_t index)
{
    struct plan_function *function = copier->function;
    const struct block *source = &copier->graph->blocks.items[index];
    const struct jump_table *table = &copier->graph->tables.items[source->table];
    struct plan_table clone = {.form = table->form, .address = table->address, .fallback = NO_INDEX};
    clone.adds_base = table->form.entry_size == 8 && copier->program->is_position_independent;
    if (clone.adds_base || table->form.entry_size == 4)
        clone.relative_to = clone.adds_base ? table->base : table->anchor;
    clone_entries(copier, source, table, &clone);

    uint32_t block = jump_table_has_bounds_check(table) ? guard_dispatch(copier, index, table, &clone) : index;
    plan_append(function, block,
                (struct item){.kind = ITEM_TABLE_LOAD,
                              .origin = source->address,
                              .original = {.size = table->load_size, .table = (uint32_t)function->tables.count}});
    append_rest(copier, block, source, source->address + table->load_size);
    function->blocks.items[block].exit = EXIT_TABLE;
    function->blocks.items[block].table = function->blocks.items[index].table = (uint32_t)function->tables.count;
    vector_push(&function->tables, clone);
}

/* A stray cold fragment is entered only by jumps from old code, which does not need it moved. */
static bool wants_patch(const struct copier *copier, const struct block *entry)
{
    const struct function *function = copier->graph->function;
    return entry->is_called || (entry->address == function->address &&
                                !function_first_fragment(copier->program, function)->starts_inside_frame);
}

void plan_function_init(const struct program *program, const struct graph *graph, struct plan_function *function)
{
    *function = (struct plan_function){.function = graph->function, .r11_use = graph->r11_use};
    struct copier copier = {.program = program, .graph = graph, .function = function};
    vector_reserve(&function->blocks, graph->blocks.count);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *source = &graph->blocks.items[i];
        plan_add_block(function, (struct plan_edge){.count = source->count}, block_last_instruction(source),
                       rank_of(i, RANK_AT));
        function->blocks.items[i].live = source->live;
        if (source->is_entry)
            vector_push(&function->entries,
                        (struct plan_entry){source->address, i, wants_patch(&copier, source) ? i : NO_INDEX, false});
    }
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        if (graph->blocks.items[i].table == NO_INDEX)
            copy_block(&copier, i);
        else
            copy_dispatch(&copier, i);
    }
    vector_for_each (landing, &graph->unmarked_landings)
        vector_push(&function->added_marks, (struct added_mark){*landing, MARK_SUSPECT});
    plan_order_by_rank(function);
    map_deinit(&copier.restorers);
}
