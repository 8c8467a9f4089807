/* Turns a function's graph into a plain copy: one block for each of the graph's, and a clone of each jump table.
 *
 * A dispatch is the code that jumps through a table. Its copy reads the clone, which lists blocks of the copy.
 * Whatever the analysis could not prove about the dispatch is checked at run time, and if a check fails, a fallback
 * block runs the original dispatch, which leads into the original code:
 *
 *         cmp    $entries, %rdi            only if the bound is not proven
 *         jae    fallback
 *         movslq clone-table(%rdx,%rdi,4), %rax
 *         add    %rdx, %rax
 *         jmp    *%rax
 *
 * A cloned dispatch leaves new addresses in its registers, where the original left old ones. Wherever the target may
 * read such a register, the clone leads to a restorer: a small block that first puts the old value back.
 *
 *         lea    old_target(%rip), %rax
 *         jmp    target
 */
#include "base/map.h"
#include "binary/x86/sequences.h"
#include "rewrite/plan/function.h"

struct copier {
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
    struct map restorers; /* their blocks, by a hash of what they restore and where they lead */
};

static struct plan_edge planned_edge(const struct edge *edge)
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

/* Appends the original code from `start` to `end`, as plain copies with an ITEM_RELATIVE for each instruction that
 * has a RIP-relative operand. */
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

/* Appends the source block's code from `start` on. A direct jump or branch at its end is left out, since that
 * becomes the block's exit. */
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
        block->next = planned_edge(&edges[source->edge_count - 1]);
    if (source->flow == X86_BRANCH) {
        block->exit = EXIT_BRANCH;
        block->condition = source->condition;
        block->taken = planned_edge(&edges[0]);
    }
    /* The block's last instruction may have changed the stack frame, so a jump that is added behind it must unwind
     * as the next instruction does. */
    if (source->flow == X86_NEXT && edges[0].block != NO_INDEX)
        block->exit_origin = edges[0].target;
}

/* The items of a restorer. */
struct restoration {
    struct item items[2];
    uint32_t count;
};

static void restore_if_live(struct restoration *restoration, x86_state live, uint8_t kind, uint8_t reg, uint64_t value)
{
    if (live & x86_state_of(reg))
        restoration->items[restoration->count++] = (struct item){.kind = kind, .constant = {reg, value}};
}

/* What must be put back when the dispatch takes this entry: each register that is live at the target, and that the
 * copy leaves with another value than the original does. */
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

/* Returns a block that does the restoration and then follows `edge`. Dispatches share equal ones. */
static uint32_t restorer(struct copier *copier, const struct restoration *restoration, const struct edge *edge,
                         uint64_t jump_address)
{
    struct plan_edge planned = {planned_edge(edge).target, 0};
    uint64_t hash = planned.target.bits;
    for (uint32_t i = 0; i < restoration->count; i++) {
        hash = random_next(&hash) ^ restoration->items[i].constant.reg;
        hash = random_next(&hash) ^ restoration->items[i].constant.value;
    }
    uint64_t *known = map_at(&copier->restorers, random_next(&hash) >> 1);
    if (*known && does_restoration(copier->function, (uint32_t)*known, restoration, planned.target))
        return (uint32_t)*known;

    bool is_inner = edge->block != NO_INDEX;
    uint64_t origin = is_inner ? edge->target : jump_address;
    uint32_t block =
        plan_add_block(copier->function, planned, origin, is_inner ? rank_of(edge->block, RANK_BEFORE) : RANK_LAST);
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
        struct plan_edge planned = planned_edge(edge);
        if ((*map_at(&weighed, edge->target))++)
            planned.count = 0; /* a profile counts by target, so the first entry for it gets all */
        struct restoration restoration = restoration_for(copier, table, clone->adds_base, entry);
        if (restoration.count) {
            uint32_t block = restorer(copier, &restoration, edge, block_last_instruction(source));
            copier->function->blocks.items[block].count += planned.count;
            copier->function->blocks.items[block].next.count += planned.count;
            planned.target = target_block(block);
        }
        vector_push(&clone->entries, planned);
    }
    map_deinit(&weighed);
}

/* The chain of run-time checks before one dispatch, while it is being built. */
struct checks {
    uint32_t block;    /* the one being filled */
    uint32_t fallback; /* the block that a failed check leads to */
    uint64_t origin;
    uint64_t passed_count; /* how often the profile went through the table */
    int16_t depth;
};

/* Ends the current block with the comparison, and starts a new one for the code that runs if the check passes. */
static void add_check(struct plan_function *function, struct checks *checks, struct item comparison, uint8_t fails_if)
{
    comparison.origin = checks->origin;
    plan_append(function, checks->block, comparison);
    uint32_t rest = plan_add_block(function, (struct plan_edge){.count = checks->passed_count}, checks->origin,
                                   function->blocks.items[checks->block].rank);
    function->blocks.items[rest].depth = checks->depth;
    function->blocks.items[checks->block].exit_origin = checks->origin;
    plan_branch(function, checks->block, fails_if ^ 1, (struct plan_edge){target_block(rest), checks->passed_count},
                target_block(checks->fallback));
    checks->block = rest;
}

static struct item address_comparison(const struct program *program, uint8_t reg, uint64_t address)
{
    bool is_constant = !program->is_position_independent && address <= INT32_MAX;
    return (struct item){.kind = is_constant ? ITEM_COMPARE_INTEGER : ITEM_COMPARE_ADDRESS, .constant = {reg, address}};
}

/* The item that checks the dispatch's base register. ITEM_COMPARE_BASE is quicker, but changes the register for two
 * instructions; so it cannot be used on rbp, which the unwinder may need at any instruction. */
static struct item base_comparison(const struct copier *copier, const struct jump_table *table)
{
    uint8_t base = table->form.base;
    if (copier->program->is_position_independent && table->form.entry_size == sizeof(uint64_t) && base != X86_RBP)
        return (struct item){.kind = ITEM_COMPARE_BASE, .base_check.table = (uint32_t)copier->function->tables.count};
    return address_comparison(copier->program, base, table->base);
}

static void add_checks(const struct copier *copier, const struct jump_table *table, struct checks *checks)
{
    struct plan_function *function = copier->function;
    const struct x86_dispatch *form = &table->form;
    if (table->needs_base_check)
        add_check(function, checks, base_comparison(copier, table), X86_NOT_EQUAL);
    if (table->needs_anchor_check)
        add_check(function, checks, address_comparison(copier->program, form->anchor, table->anchor), X86_NOT_EQUAL);
    if (table->needs_index_check)
        add_check(function, checks,
                  (struct item){.kind = ITEM_COMPARE_INTEGER,
                                .constant = {form->index, table->targets.count * form->index_step}},
                  X86_ABOVE_OR_EQUAL);
}

/* Fills the block with the dispatch's checks, and adds the fallback. Returns the block that runs when all checks
 * have passed. If the flags are live, they are saved before the checks and restored on both paths. */
static uint32_t check_dispatch(struct copier *copier, uint32_t index, const struct jump_table *table,
                               struct plan_table *clone)
{
    struct plan_function *function = copier->function;
    const struct block *source = &copier->graph->blocks.items[index];
    bool keeps_flags = source->live & X86_FLAGS;
    struct checks checks = {
        .block = index, .origin = source->address, .depth = keeps_flags ? X86_SAVED_FLAGS_DEPTH : 0};
    vector_for_each (entry, &clone->entries)
        checks.passed_count += entry->count;
    struct plan_edge failed = {.count = source->count - min_u64(source->count, checks.passed_count)};
    clone->fallback = checks.fallback = plan_add_block(function, failed, source->address, RANK_LAST);
    function->blocks.items[checks.fallback].exit = EXIT_NONE;
    function->blocks.items[checks.fallback].depth = checks.depth;

    if (keeps_flags)
        plan_append(function, index, (struct item){.kind = ITEM_SAVE_FLAGS, .origin = source->address});
    add_checks(copier, table, &checks);
    if (keeps_flags) {
        plan_append(function, checks.block, (struct item){.kind = ITEM_RESTORE_FLAGS, .origin = source->address});
        plan_append(function, checks.fallback, (struct item){.kind = ITEM_RESTORE_FLAGS, .origin = source->address});
    }
    append_rest(copier, checks.fallback, source, source->address);
    function->blocks.items[checks.block].live = source->live;
    return checks.block;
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

    uint32_t block = jump_table_has_bounds_check(table) ? check_dispatch(copier, index, table, &clone) : index;
    plan_append(function, block,
                (struct item){.kind = ITEM_TABLE_LOAD,
                              .origin = source->address,
                              .original = {.size = table->load_size, .table = (uint32_t)function->tables.count}});
    append_rest(copier, block, source, source->address + table->load_size);
    function->blocks.items[block].exit = EXIT_TABLE;
    function->blocks.items[block].table = function->blocks.items[index].table = (uint32_t)function->tables.count;
    vector_push(&function->tables, clone);
}

/* Whether an entry gets a patch. A cold fragment that could not be joined to its function gets none: only jumps from
 * old code enter it, and that code gains nothing by going to a copy. */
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
