#include "jobs/preview.h"

#include "base/numbers.h"
#include "emit/emitter.h"
#include "jobs/optimize.h"

static void add_part(const struct emitter *emitter, uint32_t function, enum part_kind kind, struct new_layout *layout)
{
    const struct plan_function *planned = &emitter->plan->functions.items[function];
    const struct part *part = &emitter->functions[function].parts[kind];
    struct code_range *all = &layout->parts[kind];
    const uint64_t part_end = part->address + part->size;
    if (!part->size)
        return;
    *all =
        (struct code_range){all->end ? min_u64(all->start, part->address) : part->address, max_u64(all->end, part_end)};
    for (uint32_t position = part->first; position < part->end; position++) {
        const uint32_t *block = &planned->order.items[position];
        uint64_t start = block_address(emitter, function, block[0]);
        uint64_t end = position + 1 < part->end ? block_address(emitter, function, block[1]) : part_end;
        if (start < end)
            vector_push(&layout->blocks,
                        (struct moved_block){planned->function->address, start, planned->blocks.items[*block].count,
                                             (uint32_t)(end - start), kind});
    }
}

/* The address map would not do: it cannot share a count out among a block's inlined and duplicated copies. */
static struct error *take_plan(void *context, const struct plan *plan)
{
    struct new_layout *layout = context;
    struct emitter emitter;
    byte_buffer file = {0};
    struct error *error = emitter_init(plan, &emitter, &file);
    for (uint32_t function = 0; !error && function < plan->functions.count; function++)
        for (enum part_kind kind = PART_HOT; kind < PART_KINDS; kind++)
            add_part(&emitter, function, kind, layout);
    vector_sort_by_key(&layout->blocks);
    emitter_deinit(&emitter);
    vector_deinit(&file);
    return error_about(plan->program->image->path, error);
}

static struct error *check_same_build(const struct module *module)
{
    struct image image;
    TRY(image_open(module->path, &image));
    struct build_id id = image_build_id(&image);
    image_close(&image);
    return build_ids_equal(&id, &module->header.build_id)
               ? NULL
               : error_create("%s: is now another build than the recorded one", module->path);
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
