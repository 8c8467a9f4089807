/* Plans the new layout of a recorded file, and lists where each block would lie. */
#include "jobs/report/preview.h"

#include "base/numbers.h"
#include "jobs/optimize/optimizer.h"
#include "jobs/read/profiles.h"
#include "report/counts_report.h"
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

/* The blocks come from the plan. An output's address map would not do, since it cannot share a block's count out among
 * that block's inlined and duplicated copies. */
static struct error *plan_blocks(const char *recording, struct optimizer *optimizer, struct new_layout *layout)
{
    struct optimize_summary summary;
    const text_vector profiles = {(char **)&recording, 1};
    const struct profile_sources sources = {.paths = &profiles, .listener = optimizer->listener};
    TRY(optimizer_load(optimizer));
    TRY(read_profiles(&sources, &optimizer->program, &optimizer->profile));
    TRY(optimizer_plan(optimizer, &summary));
    layout->forecast = summary.forecast;
    TRY(place_blocks(&optimizer->plan, add_block, layout));
    vector_sort_by_key(&layout->blocks);
    return NULL;
}

/* The HTML report itself shows what the optimizer would warn of. */
static void ignore_warning(const char *format, ...)
{
    (void)format;
}

void new_layout_init(const struct recording_source *source, const struct module *module, struct new_layout *layout)
{
    *layout = (struct new_layout){.obstacle = check_same_build(module)};
    if (layout->obstacle)
        return;
    struct selection everything = {0};
    const struct listener listener = {source->listener->progress, ignore_warning};
    const struct optimizer_settings settings = {.selection = &everything, .max_functions = UINT64_MAX};
    struct optimizer optimizer;
    struct error *error = optimizer_init(module->path, &settings, &listener, &optimizer);
    layout->obstacle = error ? error : plan_blocks(source->path, &optimizer, layout);
    optimizer_deinit(&optimizer);
    selection_deinit(&everything);
}

void new_layout_deinit(struct new_layout *layout)
{
    vector_deinit(&layout->blocks);
    error_destroy(layout->obstacle);
}
