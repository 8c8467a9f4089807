/* Runs the optimizer's passes. There are three parallel rounds over the functions, because inlining needs the bodies
 * of all callees, and ordering blocks needs the counts that inlining leaves. */
#include "base/memory.h"
#include "base/threads/parallel.h"
#include "rewrite/layout/passes.h"

enum {
    TYPICAL_INSERTED_SIZE = 7,
    TYPICAL_BRANCH_SIZE = 3,
};

/* A byte of hot code takes room in the caches. It must save one taken branch in this many instructions. */
static const double INSTRUCTIONS_PER_BYTE = 2e7;
/* Of all instructions run, the share that blocks outside the hot part may add up to. */
static const double WARM_SHARE = 0.002;

bool pays_for_bytes(const struct layout *layout, double saved, uint32_t size)
{
    uint32_t budget = layout->options->code_budget ? layout->options->code_budget : DEFAULT_CODE_BUDGET;
    return saved * INSTRUCTIONS_PER_BYTE * budget / DEFAULT_CODE_BUDGET >= (double)layout->profile->instructions * size;
}

uint32_t estimate_block_size(const struct plan_function *function, const struct plan_block *block)
{
    uint32_t size = block->exit == EXIT_BRANCH ? TYPICAL_BRANCH_SIZE : 0;
    plan_for_each_item (item, function, block)
        size += item_is_original(item) ? item->original.size : TYPICAL_INSERTED_SIZE;
    return size;
}

static bool runs(const struct layout *layout, enum layout_pass pass)
{
    return layout_runs_pass(layout->options, pass);
}

/* Gives an import entry to each moved function that the profile saw called through its GOT slot. */
static void find_imports(struct layout *layout)
{
    const struct program *program = layout->plan->program;
    uint64_t unused;
    layout->imports.program = program;
    vector_for_each (transfer, &layout->profile->transfers) {
        const struct relocation *got_slot = import_of_transfer(program, transfer);
        if (got_slot && map_find(&layout->numbers, got_slot->target, &unused)) {
            imports_add_entry(&layout->imports, got_slot);
            *map_at(&layout->import_calls, got_slot->target) += transfer->count;
        }
    }
}

/* The count from which a block is hot: a power of two, such that the blocks below it ran less than WARM_SHARE of all
 * instructions. */
static uint64_t find_hot_count(const struct profile *profile)
{
    uint64_t by_magnitude[64] = {0};
    vector_for_each (range, &profile->ranges)
        by_magnitude[63 - __builtin_clzll(range->count | 1)] += range->count * range->instructions;
    uint64_t below = 0;
    uint32_t magnitude = 0;
    while (magnitude < 63 && (double)(below += by_magnitude[magnitude]) < WARM_SHARE * (double)profile->instructions)
        magnitude++;
    return UINT64_C(1) << magnitude;
}

static void copy_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct layout *layout = context;
    const struct program *program = layout->plan->program;
    struct plan_function *function = &layout->plan->functions.items[index];
    struct graph graph;
    graph_lift_with_entries(program, &program->functions.items[layout->functions->items[index]],
                            &layout->profile->entries, &graph);
    profile_weigh_graph(layout->profile, program, &graph);
    plan_function_init(program, &graph, function);

    if (runs(layout, PASS_PLT_BYPASS)) {
        uint64_t import_calls = 0;
        map_find(&layout->import_calls, function->function->address, &import_calls);
        add_import_entry(&layout->imports, &graph, import_calls, function);
        bypass_linkage_table(&layout->imports, function);
    }
    if (runs(layout, PASS_CALL_PROMOTION))
        promote_indirect_branches(layout, &graph, function);
    if (runs(layout, PASS_COLD_TRIMMING))
        trim_cold_blocks(layout, &graph, function);
    graph_deinit(&graph);
    if (runs(layout, PASS_SWITCH_PEELING))
        peel_hot_cases(layout, function);
    if (runs(layout, PASS_JUMP_THREADING))
        thread_jumps(function);
    if (runs(layout, PASS_INLINING))
        layout->bodies[index] = inline_body_create(layout, function);
    plan_function_trim(function);
}

static void inline_into_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct layout *layout = context;
    inline_calls(layout, &layout->plan->functions.items[index]);
}

static void order_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct layout *layout = context;
    struct plan_function *function = &layout->plan->functions.items[index];
    inline_body_destroy(layout->bodies[index], function);
    if (runs(layout, PASS_JUMP_THREADING))
        thread_jumps(function);
    plan_order_by_rank(function);
    if (runs(layout, PASS_BLOCK_ORDER) || runs(layout, PASS_SPLITTING))
        order_blocks(layout, function);
    if (runs(layout, PASS_TAIL_DUPLICATION))
        duplicate_tails(layout, function);
    if (function->function->must_stay_whole || !runs(layout, PASS_SPLITTING))
        plan_join_parts(function);
    if (runs(layout, PASS_COLD_TRIMMING))
        drop_unreachable_blocks(function);
    plan_function_trim(function);
}

void lay_out_with_profile(const struct layout_options *options, const struct profile *profile,
                          const index_vector *functions, struct plan *plan)
{
    struct layout layout = {options, profile, functions, plan, .hot_count = find_hot_count(profile)};
    layout.bodies = allocate(functions->count, sizeof *layout.bodies);
    for (size_t i = 0; i < functions->count; i++)
        *map_at(&layout.numbers, plan->program->functions.items[functions->items[i]].address) = i;
    find_imports(&layout);

    parallel_for(functions->count, copy_function, &layout);
    if (runs(&layout, PASS_INLINING))
        parallel_for(functions->count, inline_into_function, &layout);
    parallel_for(functions->count, order_function, &layout);
    if (runs(&layout, PASS_FUNCTION_ORDER))
        order_functions(&layout);

    free(layout.bodies);
    imports_deinit(&layout.imports);
    map_deinit(&layout.import_calls);
    map_deinit(&layout.numbers);
}
