/* The kinds of recording that rewrite files, and how each one's probes get into a plan.
 *
 * To add a kind of probe, write it in rewrite/probes, and give it a row in probe_kinds.c. */
#pragma once

#include "jobs/record/instrument.h"
#include "rewrite/probes/call_survey.h"

/* What the probes of all functions of one file share while they are added. */
struct probing {
    const struct instrument_options *options;
    struct plan *plan;
    void *notes; /* an array with an element for each of the plan's functions, which only the kind reads */
    const struct call_survey *calls; /* empty for the other kinds */
    void *shared;                    /* what the kind's `begin` has made, and its `finish` frees */
};

struct probe_kind {
    size_t note_size; /* of an element of `notes` */

    /* Runs before any probe is added, and returns what all functions share. It may be NULL. */
    void *(*begin)(const struct probing *probing);

    /* Adds probes to the plan's function number `index`. Runs for several functions at once. */
    void (*add_probes)(const struct probing *probing, size_t index, const struct graph *graph,
                       const struct verdict *verdict);

    /* Runs once all functions have their probes and patches. Describes the file for the runtime. */
    struct error *(*finish)(const struct probing *probing);

    bool skips_tiny_functions;      /* and internal ones, unless a rule admits them */
    bool reads_time_stamps;         /* with rdtsc, which a sandbox can forbid */
    bool admits_internal_libraries; /* libc and its kin are recorded without being asked for */
    bool follows_programs;          /* programs that the command starts are recorded too */
};

/* The row for `kind`, which may not be RECORDING_SAMPLES. */
const struct probe_kind *probe_kind_of(enum recording_kind kind);
