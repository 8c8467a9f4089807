#pragma once

#include "jobs/select/selection.h"
#include "rewrite/plan/plan.h"

/* A rewrite for a running process. */
struct live_rewrite {
    uint64_t address;                  /* where its new segments go, in the file's addresses */
    VECTOR(struct plan_patch) patches; /* a result */
};

struct instrument_options {
    enum recording_kind kind;
    struct selection *selection;
    const struct listener *listener;
    const char *folder;    /* where to record whatever the environment says, or NULL */
    const char *loss_pipe; /* as in a plan */
    bool is_exact;
    bool is_named; /* the user asked for this very file */
    struct memory_options memory;
    uint32_t *next_run_number;  /* numbers the segments of several files in turn; or NULL */
    struct live_rewrite *live;  /* or NULL */
    struct source_map *sources; /* as in a plan; a stand-in is not worth the time */
};

struct instrument_summary {
    size_t functions;
    size_t functions_instrumented;
    size_t functions_partial;
    uint64_t counters;
};

/* Both make a file that records. The first adds to the program's marks. */
struct error *instrument_program(const struct program *program, const struct instrument_options *options,
                                 byte_buffer *file, struct instrument_summary *summary);
struct error *instrument_image(const struct image *image, const struct instrument_options *options, byte_buffer *file,
                               struct instrument_summary *summary);

struct error *instrument_file(const char *name, const char *output, const struct instrument_options *options,
                              struct instrument_summary *summary);
