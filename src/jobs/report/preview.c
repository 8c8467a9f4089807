#include "jobs/report/preview.h"

#include "base/numbers.h"
#include "jobs/optimize/optimize.h"
#include "report/counts.h"
#include "rewrite/emit/emit.h"

static void add_block(void *context, const struct plan_function *function, uint32_t block, enum part_kind part,
                      uint64_t address, uint32_t size)
{
    struct new_layout *layout = context;
    struct code_range *all = &layout->parts[part];
    if (!size)
        return;
    *all = (struct code_range){all->end ? min_u64(all->start, address) : address, max_u64(all->end, address + size)};
    vector_push(&layout->blocks, (struct moved_block){function->function->address, address,
                                                      function->blocks.items[block].count, size, part});
}

/* The address map would not do: it cannot share a count out among a block's inlined and duplicated copies. */
static struct error *take_plan(void *context, const struct plan *plan)
{
    struct new_layout *layout = context;
    TRY(place_blocks(plan, add_block, layout));
    vector_sort_by_key(&layout->blocks);
    return NULL;
}

/* What the optimizer would warn of, the page shows itself. */
static void ignore_warning(const char *format, ...)
{
    (void)format;
}

void new_layout_init(const struct trace_source *source, const struct module *module, struct new_layout *layout)
{
    struct selection everything = {0};
    struct optimize_summary summary = {0};
    const struct listener listener = {source->listener->progress, ignore_warning};
    const text_vector profiles = {(char **)&source->path, 1};
    const struct optimize_options options = {.input = module->path,
                                             .training = {.selection = &everything, .listener = &listener},
                                             .profiles = &profiles,
                                             .max_functions = UINT64_MAX,
                                             .take_plan = take_plan,
                                             .context = layout};
    *layout = (struct new_layout){.obstacle = check_same_build(module)};
    if (!layout->obstacle)
        layout->obstacle = optimize(&options, &summary);
    layout->forecast = summary.forecast;
    selection_deinit(&everything);
}

void new_layout_deinit(struct new_layout *layout)
{
    vector_deinit(&layout->blocks);
    error_destroy(layout->obstacle);
}
