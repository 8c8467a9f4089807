#include "jobs/optimize/optimize.h"

#include "base/memory.h"
#include "jobs/files/input.h"
#include "jobs/files/output.h"
#include "jobs/files/overwriting.h"
#include "jobs/read/profiles.h"
#include "rewrite/emit/emit.h"
#include "rewrite/layout/layout.h"

#include <inttypes.h>

struct optimizer {
    const struct optimize_options *options;
    const struct listener *listener;
    struct image image;
    struct profile profile;
    struct program program;
    index_vector selected;
    struct plan plan;
    struct source_map sources;
    byte_buffer file;
};

static struct error *check_place(const struct optimizer *optimizer)
{
    const struct optimize_options *options = optimizer->options;
    TRY(check_output(&optimizer->image, options->output));
    vector_for_each (profile, options->profiles)
        TRY(check_not_recording(*profile, options->output));
    return options->training.command ? check_not_in_command(options->training.command, options->output) : NULL;
}

static struct error *gather_profile(struct optimizer *optimizer)
{
    const struct optimize_options *options = optimizer->options;
    const struct profile_sources sources = {options->profiles, options->output, optimizer->listener};
    TRY(read_profiles(&sources, &optimizer->program, &optimizer->profile));
    if (options->training.command)
        TRY(train(&optimizer->program, &options->training, &optimizer->profile));
    if (!options->shuffles && !optimizer->profile.instructions)
        return error_create("%s: none of its code ran in the profile; record a run that uses it",
                            optimizer->image.path);
    if (optimizer->profile.lost)
        optimizer->listener->warn("the profile lost %" PRIu64 " processes or indirect branches",
                                  optimizer->profile.lost);
    return NULL;
}

static int compare_weights(const void *left, const void *right, void *context)
{
    const uint64_t *weights = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return weights[a] != weights[b] ? compare_u64(weights[b], weights[a]) : compare_u64(a, b);
}

/* The hottest come first, so that --max-functions always keeps the same ones. */
static void choose_functions(struct optimizer *optimizer)
{
    index_vector *selected = &optimizer->selected;
    uint64_t *weights = profile_weigh_functions(&optimizer->profile, &optimizer->program);
    select_functions(optimizer->options->training.selection, &optimizer->program, NULL, SELECT_ALL, selected);
    if (selected->count)
        qsort_r(selected->items, selected->count, sizeof *selected->items, compare_weights, weights);
    while (!optimizer->options->shuffles && selected->count && !weights[*vector_last(selected)])
        selected->count--;
    selected->count = min_u64(selected->count, optimizer->options->max_functions);
    free(weights);
}

static void lay_out(struct optimizer *optimizer)
{
    plan_init(&optimizer->program, optimizer->selected.count, &optimizer->plan);
    optimizer->plan.has_huge_pages = optimizer->options->has_huge_pages;
    if (optimizer->options->shuffles)
        lay_out_at_random(optimizer->options->seed, &optimizer->selected, &optimizer->plan);
    else
        lay_out_by_profile(&optimizer->profile, &optimizer->selected, &optimizer->plan);
    plan_patches(&optimizer->plan);
}

static struct optimize_summary summarize(const struct optimizer *optimizer)
{
    const struct program *program = &optimizer->program;
    struct optimize_summary summary = {program->functions.count, optimizer->plan.functions.count,
                                       .forecast = forecast_plan(&optimizer->plan, &optimizer->profile)};
    vector_for_each (fragment, &program->fragments)
        summary.bytes_with_fdes += fragment->unwind_entry ? fragment->end - fragment->start : 0;
    vector_for_each (planned, &optimizer->plan.functions)
        summary.bytes_moved +=
            function_first_fragment(program, planned->function)->unwind_entry ? planned->function->size : 0;
    return summary;
}

static struct error *run(struct optimizer *optimizer, struct optimize_summary *summary)
{
    const struct optimize_options *options = optimizer->options;
    const struct listener *listener = optimizer->listener;
    TRY(open_input(options->input, &optimizer->image));
    if (!options->take_plan)
        TRY(check_place(optimizer));
    if (options->has_huge_pages)
        TRY(check_huge_pages(&optimizer->image));

    listener->progress("reading", optimizer->image.path, 0, 3);
    TRY(program_load(&optimizer->image, &optimizer->program));
    TRY(gather_profile(optimizer));
    choose_functions(optimizer);
    selection_warn_of_unmatched(options->training.selection, listener);
    make_labels_entries(&optimizer->profile, &optimizer->program);

    listener->progress("laying out", optimizer->image.path, 1, 3);
    lay_out(optimizer);
    *summary = summarize(optimizer);
    if (options->take_plan)
        return options->take_plan(options->context, &optimizer->plan);
    profile_deinit(&optimizer->profile);
    release_free_memory();

    listener->progress("writing and checking", options->output, 2, 3);
    optimizer->plan.sources = open_sources(&optimizer->image, &optimizer->sources);
    TRY(emit_file(&optimizer->plan, listener->warn, &optimizer->file));
    return write_output(&optimizer->image, options->output, &optimizer->file, listener);
}

struct error *optimize(const struct optimize_options *options, struct optimize_summary *summary)
{
    struct optimizer optimizer = {.options = options, .listener = options->training.listener};
    struct error *error = run(&optimizer, summary);
    vector_deinit(&optimizer.file);
    source_map_close(&optimizer.sources);
    plan_deinit(&optimizer.plan);
    vector_deinit(&optimizer.selected);
    program_deinit(&optimizer.program);
    profile_deinit(&optimizer.profile);
    image_close(&optimizer.image);
    return error;
}
