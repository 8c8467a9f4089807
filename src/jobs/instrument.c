#include "jobs/instrument.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "emit/emit.h"
#include "jobs/input.h"
#include "plan/imports.h"
#include "probes/counts.h"

struct instrumenter {
    const struct instrument_options *options;
    struct program program;
    index_vector selected;
    struct guard_rules guard_rules;
    struct imports imports;
    struct plan plan;
    struct counting *countings;
};

static void plan_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct instrumenter *instrumenter = context;
    const struct program *program = &instrumenter->program;
    struct plan_function *function = &instrumenter->plan.functions.items[index];
    struct graph graph;
    graph_lift(program, &program->functions.items[instrumenter->selected.items[index]], WORLD_OPEN, &graph);
    plan_function_init(program, &graph, function);
    add_counting_probes(&instrumenter->guard_rules, &graph, instrumenter->options->is_exact, function,
                        &instrumenter->countings[index]);
    add_import_door(&instrumenter->imports, 0, function);
    bypass_linkage_table(&instrumenter->imports, function);
    plan_order_by_rank(function);
    plan_function_trim(function);
    graph_deinit(&graph);
}

static void find_imports(struct instrumenter *instrumenter)
{
    const struct program *program = &instrumenter->program;
    struct map selected = {0};
    uint64_t unused;
    vector_for_each (index, &instrumenter->selected)
        *map_at(&selected, program->functions.items[*index].address) = true;
    instrumenter->imports.program = program;
    for (size_t i = program->relocations.count; i-- > 0;) { /* so that the PLT's slots, which come last, win */
        const struct relocation *slot = &program->relocations.items[i];
        if (slot->kind == RELOCATION_IMPORT && map_find(&selected, slot->target, &unused))
            imports_add_door(&instrumenter->imports, slot);
    }
    map_deinit(&selected);
}

static void make_plan(struct instrumenter *instrumenter)
{
    const struct image *image = instrumenter->program.image;
    size_t count = instrumenter->selected.count;
    plan_init(&instrumenter->program, count, &instrumenter->plan);
    instrumenter->countings = allocate(count, sizeof *instrumenter->countings);
    instrumenter->guard_rules = guard_rules_of(&instrumenter->program);
    find_imports(instrumenter);
    parallel_for(count, plan_function, instrumenter);
    imports_deinit(&instrumenter->imports);
    plan_patches(&instrumenter->plan);

    char *real_path = realpath(image->path, NULL);
    finish_counting(&instrumenter->plan, instrumenter->countings, real_path ? real_path : image->path,
                    instrumenter->options->is_exact);
    instrumenter->plan.runtime.folder = instrumenter->options->folder;
    free(real_path);
    free(instrumenter->countings);
}

static struct instrument_summary summarize(const struct plan *plan)
{
    struct instrument_summary summary = {plan->program->functions.count, plan->functions.count, 0,
                                         plan->runtime.counter_count};
    vector_for_each (function, &plan->functions)
        summary.functions_partial += plan_function_is_partial(function);
    return summary;
}

struct error *instrument_image(const struct image *image, const struct instrument_options *options, byte_buffer *file,
                               struct instrument_summary *summary)
{
    struct instrumenter instrumenter = {.options = options};
    options->listener->progress("reading", image->path, 0, 3);
    TRY(program_load(image, &instrumenter.program));
    select_functions(options->selection, &instrumenter.program, SELECT_ALL, &instrumenter.selected, NULL);
    options->listener->progress("placing counters in", image->path, 1, 3);
    make_plan(&instrumenter);
    *summary = summarize(&instrumenter.plan);
    options->listener->progress("writing and checking", image->path, 2, 3);
    struct error *error = emit_file(&instrumenter.plan, file);

    plan_deinit(&instrumenter.plan);
    vector_deinit(&instrumenter.selected);
    program_deinit(&instrumenter.program);
    return error;
}

struct error *instrument_file(const char *name, const char *output, const struct instrument_options *options,
                              struct instrument_summary *summary)
{
    struct image image;
    byte_buffer file = {0};
    TRY(open_input(name, &image));
    struct error *error = check_output(&image, output);
    if (!error)
        error = instrument_image(&image, options, &file, summary);
    if (!error)
        error = write_output(&image, output, &file, options->listener);
    vector_deinit(&file);
    image_close(&image);
    return error;
}
