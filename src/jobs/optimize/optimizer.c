/* Carries one file through the rewriter's stages; see the header. */
#include "jobs/optimize/optimizer.h"

#include "base/memory.h"
#include "jobs/files/input.h"
#include "jobs/files/output.h"
#include "jobs/optimize/kept_options.h"
#include "rewrite/emit/emit.h"
#include "rewrite/layout/layout.h"
#include "rewrite/plan/prefault.h"
#include "rewrite/profile/digest.h"

#include <inttypes.h>

struct error *optimizer_init(const char *name, const struct optimizer_settings *settings,
                             const struct listener *listener, struct optimizer *optimizer)
{
    *optimizer = (struct optimizer){.settings = settings, .listener = listener, .matched_share = 1};
    return open_input(name, &optimizer->image);
}

void optimizer_deinit(struct optimizer *optimizer)
{
    plan_deinit(&optimizer->plan);
    vector_deinit(&optimizer->selected);
    program_deinit(&optimizer->program);
    profile_deinit(&optimizer->profile);
    image_close(&optimizer->image);
}

struct error *optimizer_load(struct optimizer *optimizer)
{
    if (optimizer->settings->has_huge_pages && !can_run_startup_code(&optimizer->image))
        return error_create("%s: has no DT_INIT function, in which to ask for huge pages; leave out --huge-pages",
                            optimizer->image.path);
    optimizer->listener->progress("reading", optimizer->image.path, 0, 3);
    return program_load(&optimizer->image, &optimizer->program);
}

static struct error *check_profile(const struct optimizer *optimizer)
{
    if (!optimizer->settings->shuffles && !optimizer->profile.instructions)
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
    select_functions(optimizer->settings->selection, &optimizer->program, NULL, SELECT_ALL, selected);
    if (selected->count)
        qsort_r(selected->items, selected->count, sizeof *selected->items, compare_weights, weights);
    while (!optimizer->settings->shuffles && selected->count && !weights[*vector_last(selected)])
        selected->count--;
    selected->count = min_u64(selected->count, optimizer->settings->max_functions);
    free(weights);
}

static const char *find_hooks(const struct optimizer *optimizer, struct heap_hooks *hooks)
{
    return can_run_startup_code(&optimizer->image) ? find_heap_hooks(&optimizer->program, hooks)
                                                   : "it has no DT_INIT function, in which to set that up";
}

const char *optimizer_huge_heap_obstacle(const struct optimizer *optimizer)
{
    struct heap_hooks hooks;
    return find_hooks(optimizer, &hooks);
}

static void plan_huge_heap(struct optimizer *optimizer)
{
    const char *obstacle = find_hooks(optimizer, &optimizer->plan.heap_hooks);
    if (obstacle)
        optimizer->listener->warn("%s: gets no --huge-heap, since %s", optimizer->image.path, obstacle);
}

static void lay_out(struct optimizer *optimizer)
{
    plan_init(&optimizer->program, optimizer->selected.count, &optimizer->plan);
    optimizer->plan.has_huge_pages = optimizer->settings->has_huge_pages;
    optimizer->plan.prefaults =
        layout_runs_pass(&optimizer->settings->layout, PASS_PREFAULT) && prefault_pays(&optimizer->program);
    if (optimizer->settings->has_huge_heap)
        plan_huge_heap(optimizer);
    if (optimizer->settings->shuffles)
        lay_out_at_random(optimizer->settings->seed, &optimizer->selected, &optimizer->plan);
    else
        lay_out_with_profile(&optimizer->settings->layout, &optimizer->profile, &optimizer->selected, &optimizer->plan);
    plan_patches(&optimizer->plan);
}

static struct optimize_summary summarize(const struct optimizer *optimizer)
{
    const struct program *program = &optimizer->program;
    struct optimize_summary summary = {program->functions.count, optimizer->plan.functions.count,
                                       .forecast = forecast_plan(&optimizer->plan, &optimizer->profile),
                                       .matched_share = optimizer->matched_share};
    vector_for_each (fragment, &program->fragments)
        summary.bytes_with_fdes += fragment->unwind_entry ? fragment->end - fragment->start : 0;
    vector_for_each (planned, &optimizer->plan.functions)
        summary.bytes_moved +=
            function_first_fragment(program, planned->function)->unwind_entry ? planned->function->size : 0;
    return summary;
}

static void note_provenance(struct optimizer *optimizer)
{
    struct provenance *provenance = &optimizer->plan.provenance;
    provenance_init("optimize", &optimizer->image, provenance);
    settings_to_words(optimizer->settings, &provenance->options);
    if (!optimizer->settings->shuffles)
        provenance->profile_sha256 = text_copy(sha256_format(&optimizer->profile_hash).digits);
}

struct error *optimizer_plan(struct optimizer *optimizer, struct optimize_summary *summary)
{
    TRY(check_profile(optimizer));
    optimizer->profile_hash = profile_digest(&optimizer->profile);
    choose_functions(optimizer);
    add_label_entries(&optimizer->settings->layout, &optimizer->profile, &optimizer->program);
    optimizer->listener->progress("laying out", optimizer->image.path, 1, 3);
    lay_out(optimizer);
    *summary = summarize(optimizer);
    return NULL;
}

void optimizer_plan_again(struct optimizer *optimizer, const struct optimizer_settings *settings,
                          struct optimize_summary *summary)
{
    plan_deinit(&optimizer->plan);
    optimizer->settings = settings;
    lay_out(optimizer);
    *summary = summarize(optimizer);
}

struct error *optimizer_emit(struct optimizer *optimizer, byte_buffer *file)
{
    struct source_map sources;
    release_free_memory();
    note_provenance(optimizer);
    optimizer->plan.sources = open_sources(&optimizer->image, &sources);
    struct error *error = emit_file(&optimizer->plan, optimizer->listener->warn, file);
    optimizer->plan.sources = NULL;
    source_map_close(&sources);
    return error;
}

struct error *optimizer_write(struct optimizer *optimizer, const char *output)
{
    byte_buffer file = {0};
    profile_deinit(&optimizer->profile);
    optimizer->listener->progress("writing and checking", output, 2, 3);
    struct error *error = optimizer_emit(optimizer, &file);
    if (!error)
        error = write_output(&optimizer->image, output, &file, optimizer->listener);
    vector_deinit(&file);
    return error;
}
