/* Selects functions, plans a copy of each with probes in it, and emits the file. */
#include "jobs/record/instrument.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/threads/parallel.h"
#include "jobs/files/input.h"
#include "jobs/files/output.h"
#include "jobs/record/call_selection.h"
#include "jobs/record/probe_kinds.h"
#include "jobs/select/rule_words.h"
#include "recording/folder.h"
#include "rewrite/emit/binding.h"
#include "rewrite/emit/emit.h"
#include "rewrite/plan/imports.h"
#include "rewrite/plan/packing.h"
#include "rewrite/probes/attached.h"
#include "rewrite/probes/held_imports.h"
#include "rewrite/probes/import_thunks.h"
#include "rewrite/probes/sandbox.h"

#include <inttypes.h>

struct instrumenter {
    const struct instrument_options *options;
    const struct probe_kind *kind;
    const struct program *program;
    index_vector moved;              /* the numbers of the functions that get a copy */
    VECTOR(struct verdict) verdicts; /* one for each moved function */
    struct imports imports;
    struct call_survey calls;
    struct plan plan;
    struct probing probing;
};

static void plan_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    struct instrumenter *instrumenter = context;
    const struct program *program = instrumenter->program;
    struct plan_function *function = &instrumenter->plan.functions.items[index];
    const struct instrument_options *options = instrumenter->options;
    const struct verdict *verdict = &instrumenter->verdicts.items[index];
    struct graph graph;
    graph_lift(program, &program->functions.items[instrumenter->moved.items[index]], WORLD_OPEN, &graph);
    plan_function_init(program, &graph, function);
    instrumenter->kind->add_probes(&instrumenter->probing, index, &graph, verdict);
    add_sandbox_probes(program, &graph, function);
    call_import_thunks(&instrumenter->calls, function);
    if (options->live) {
        leave_calls_in_place(program, &graph, &instrumenter->calls, options->kind == RECORDING_COUNTS, function);
    } else {
        add_import_entry(&instrumenter->imports, &graph, 0, function);
        bypass_linkage_table(&instrumenter->imports, function);
    }
    guard_held_imports(&instrumenter->calls, &graph, function);
    plan_order_by_rank(function);
    plan_function_pack(function);
    graph_deinit(&graph);
}

/* Notes the GOT slots through which the file calls its own moved functions, so that such calls can skip the PLT. */
static void find_imports(struct instrumenter *instrumenter)
{
    const struct program *program = instrumenter->program;
    struct map moved = {0};
    uint64_t unused;
    vector_for_each (index, &instrumenter->moved)
        *map_at(&moved, program->functions.items[*index].address) = true;
    instrumenter->imports.program = program;
    for (size_t i = program->relocations.count;
         i-- > 0;) { /* backwards, so that the PLT's GOT slots, which come last, win */
        const struct relocation *got_slot = &program->relocations.items[i];
        if (got_slot->kind == RELOCATION_IMPORT && map_find(&moved, got_slot->target, &unused))
            imports_add_entry(&instrumenter->imports, got_slot);
    }
    map_deinit(&moved);
}

static struct error *make_plan(struct instrumenter *instrumenter)
{
    const struct instrument_options *options = instrumenter->options;
    struct plan *plan = &instrumenter->plan;
    size_t count = instrumenter->moved.count;
    struct call_survey *calls = &instrumenter->calls;
    calls->first_import = (uint32_t)count;
    plan_init(instrumenter->program, count + calls->imports.count, plan);
    plan->live_address = options->live ? options->live->address : 0;
    plan->sources = options->sources;
    plan->runtime.will_be_bound = options->folder;
    plan->runtime.is_private = file_is_private(instrumenter->program->image->path);
    instrumenter->probing = (struct probing){options, plan, allocate(count, instrumenter->kind->note_size), calls};
    plan->runtime.has_regions = selection_has_regions(options->selection);
    plan->runtime.memory = options->memory;
    if (instrumenter->kind->begin)
        instrumenter->probing.shared = instrumenter->kind->begin(&instrumenter->probing);
    find_imports(instrumenter);
    parallel_for(count, plan_function, instrumenter);
    for (size_t i = 0; i < calls->imports.count; i++) {
        plan_import_thunk(instrumenter->program, &calls->imports.items[i], &plan->functions.items[count + i]);
        plan_function_pack(&plan->functions.items[count + i]);
    }
    imports_deinit(&instrumenter->imports);
    plan_patches(plan);
    struct error *error = instrumenter->kind->finish(&instrumenter->probing);
    free(instrumenter->probing.notes);
    for (size_t i = 0; options->live && i < plan->patches.count; i++)
        vector_push(&options->live->patches, plan->patches.items[i]);
    return error_about(instrumenter->program->image->path, error);
}

enum selection_defaults instrument_defaults(const struct instrument_options *options)
{
    if (!probe_kind_of(options->kind)->skips_tiny_functions)
        return SELECT_ALL;
    return options->is_named ? SELECT_IN_NAMED_FILE : SELECT_FOR_CALLS;
}

/* Whether a function moves although it is not selected. It may have to see traced calls return. And probes for calls
 * read the time-stamp counter, which a sandbox can turn off so that the process dies without a trace. So a function
 * that may enter one moves too, even if it is too small to be traced or belongs to the C library. */
static bool moves_unselected(const struct instrumenter *instrumenter, const struct function *function)
{
    bool watches_all = instrumenter->kind->reads_time_stamps && !instrumenter->options->live;
    return (watches_all && may_enter_sandbox(instrumenter->program, function)) ||
           call_survey_needs_copy(&instrumenter->calls, function);
}

static void choose_functions(struct instrumenter *instrumenter)
{
    const struct instrument_options *options = instrumenter->options;
    const struct program *program = instrumenter->program;
    struct verdict *verdicts = allocate(program->functions.count, sizeof *verdicts);
    struct selector selector;
    selector_init(options->selection, program, options->sources, instrument_defaults(options), &selector);
    for (uint32_t i = 0; i < program->functions.count; i++)
        verdicts[i] = selector_decide(&selector, &program->functions.items[i]);
    if (options->kind == RECORDING_CALLS)
        select_calls(options, &selector, verdicts, &instrumenter->calls);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        if (verdicts[i].is_selected ||
            (!verdicts[i].must_stay && moves_unselected(instrumenter, &program->functions.items[i]))) {
            vector_push(&instrumenter->moved, i);
            vector_push(&instrumenter->verdicts, verdicts[i]);
        }
    }
    selector_deinit(&selector);
    free(verdicts);
}

static struct instrument_summary summarize(const struct instrumenter *instrumenter)
{
    const struct plan *plan = &instrumenter->plan;
    struct instrument_summary summary = {.functions = plan->program->functions.count,
                                         .imports = instrumenter->calls.imports.count,
                                         .counters = plan->runtime.counter_count};
    for (size_t i = 0; i < instrumenter->moved.count; i++) {
        bool is_selected = instrumenter->verdicts.items[i].is_selected;
        summary.functions_instrumented += is_selected;
        summary.functions_partial += is_selected && plan_function_is_partial(&plan->functions.items[i]);
    }
    return summary;
}

/* Every option that shapes the output must be listed here, or the output cannot be reproduced from its note. */
static void note_provenance(const struct instrument_options *options, struct plan *plan)
{
    struct provenance *provenance = &plan->provenance;
    char *command = text_format("instrument %s", recording_kind_name(options->kind));
    provenance_init(command, plan->program->image, provenance);
    free(command);
    if (options->is_exact)
        provenance_add_option(provenance, "--exact");
    if (options->traces_imports)
        provenance_add_option(provenance, "--imports");
    if (options->calls.is_summary)
        provenance_add_option(provenance, "--summary");
    if (options->calls.min_time)
        provenance_add_option(provenance, "--min-time=%" PRIu64 "ns", options->calls.min_time);
    if (options->calls.max_size)
        provenance_add_option(provenance, "--max-size=%" PRIu64, options->calls.max_size);
    if (options->memory.has_pages)
        provenance_add_option(provenance, "--physical");
    if (options->memory.skip)
        provenance_add_option(provenance, "--start-after=%" PRIu64, options->memory.skip);
    if (options->memory.limit)
        provenance_add_option(provenance, "--stop-after=%" PRIu64, options->memory.limit);
    if (options->memory.max_size)
        provenance_add_option(provenance, "--max-size=%" PRIu64, options->memory.max_size);
    selection_to_words(options->selection, &provenance->options);
}

struct error *instrument_program(const struct program *program, const struct instrument_options *options,
                                 byte_buffer *file, struct instrument_summary *summary)
{
    const struct image *image = program->image;
    struct instrumenter instrumenter = {options, probe_kind_of(options->kind), program};
    choose_functions(&instrumenter);
    options->listener->progress("placing probes in", image->path, 1, 3);
    struct error *error = make_plan(&instrumenter);
    *summary = summarize(&instrumenter);
    options->listener->progress("writing and checking", image->path, 2, 3);
    release_free_memory();
    if (options->has_note)
        note_provenance(options, &instrumenter.plan);
    if (!error)
        error = emit_recording_file(&instrumenter.plan, options->listener->warn, file, &summary->config);

    plan_deinit(&instrumenter.plan);
    call_survey_deinit(&instrumenter.calls);
    vector_deinit(&instrumenter.moved);
    vector_deinit(&instrumenter.verdicts);
    return error;
}

struct error *instrument_image(const struct image *image, const struct instrument_options *options, byte_buffer *file,
                               struct instrument_summary *summary)
{
    struct program program;
    options->listener->progress("reading", image->path, 0, 3);
    TRY(program_load(image, &program));
    struct error *error = instrument_program(&program, options, file, summary);
    program_deinit(&program);
    return error;
}

struct error *instrument_bind(const struct instrument_options *options, uint64_t config, byte_buffer *file)
{
    return bind_file(&(struct binding){options->folder, options->loss_pipe, options->memory.packer}, config, file);
}

struct error *instrument_file(const char *name, const char *output, const struct instrument_options *options,
                              struct instrument_summary *summary)
{
    struct image image;
    byte_buffer file = {0};
    TRY(open_input(name, &image));
    struct source_map sources;
    struct instrument_options lasting = *options;
    lasting.has_note = true;
    lasting.sources = open_sources(&image, &sources);
    struct error *error = check_output(&image, output);
    if (!error)
        error = instrument_image(&image, &lasting, &file, summary);
    if (!error)
        error = write_output(&image, output, &file, options->listener);
    if (!error)
        warn_of_place(&image, output, options->listener);
    vector_deinit(&file);
    source_map_close(&sources);
    image_close(&image);
    return error;
}
