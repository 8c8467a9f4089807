/* The table of kinds of probes, and the adapters that give each kind's functions one signature. */
#include "jobs/record/probe_kinds.h"

#include "jobs/record/prototypes.h"
#include "jobs/record/providers.h"
#include "recording/calls/identities.h"
#include "rewrite/probes/allocators.h"
#include "rewrite/probes/calls.h"
#include "rewrite/probes/counts.h"
#include "rewrite/probes/memory.h"

static void add_for_counts(const struct probing *probing, size_t index, const struct graph *graph,
                           const struct verdict *verdict)
{
    (void)verdict;
    struct counting *countings = probing->notes;
    add_counting_probes(probing->plan->program, graph, probing->options->is_exact,
                        &probing->plan->functions.items[index], &countings[index]);
}

static struct error *finish_for_counts(const struct probing *probing)
{
    finish_counting(probing->plan, probing->notes, probing->options->is_exact);
    return NULL;
}

static void add_for_calls(const struct probing *probing, size_t index, const struct graph *graph,
                          const struct verdict *verdict)
{
    probing->plan->functions.items[index].is_within = verdict->is_within;
    add_call_probes(probing->calls, graph, verdict->wants_stacks, &probing->plan->functions.items[index]);
}

static struct error *finish_for_calls(const struct probing *probing)
{
    struct providers providers = {0};
    struct import_list imports = {0};
    if (probing->calls->imports.count)
        providers_open(probing->plan->program->image, &providers);
    providers_define(&providers, &probing->calls->imports, &imports);
    finish_call_tracing(probing->plan, &imports);
    choose_prototypes(probing->options->selection, probing->options->sources, &imports, probing->plan);
    import_list_deinit(&imports);
    providers_close(&providers);
    struct plan_runtime *runtime = &probing->plan->runtime;
    runtime->calls = probing->options->calls;
    runtime->calls.has_within = selection_has_regions(probing->options->selection);
    return probing->options->traces_imports
               ? identify_functions_of_module(buffer_span(&runtime->description, 0), &runtime->identities)
               : NULL;
}

static void *begin_for_memory(const struct probing *probing)
{
    return allocators_create(probing->plan->program, probing->plan->sources, probing->options->is_named);
}

static void add_for_memory(const struct probing *probing, size_t index, const struct graph *graph,
                           const struct verdict *verdict)
{
    struct memory_tracing *tracings = probing->notes;
    add_memory_probes(probing->plan, graph, verdict->is_within, probing->shared, &probing->plan->functions.items[index],
                      &tracings[index]);
}

static struct error *finish_for_memory(const struct probing *probing)
{
    allocators_destroy(probing->shared);
    return finish_memory_tracing(probing->plan, probing->notes, probing->options->next_run_number);
}

static const struct probe_kind probe_kinds[RECORDING_KINDS] = {
    [RECORDING_COUNTS] = {.note_size = sizeof(struct counting),
                          .add_probes = add_for_counts,
                          .finish = finish_for_counts},
    [RECORDING_CALLS] = {.add_probes = add_for_calls,
                         .finish = finish_for_calls,
                         .skips_tiny_functions = true,
                         .reads_time_stamps = true,
                         .follows_programs = true},
    [RECORDING_MEMORY] = {.note_size = sizeof(struct memory_tracing),
                          .begin = begin_for_memory,
                          .add_probes = add_for_memory,
                          .finish = finish_for_memory,
                          .admits_internal_libraries = true,
                          .follows_programs = true},
};

const struct probe_kind *probe_kind_of(enum recording_kind kind)
{
    return &probe_kinds[kind];
}
