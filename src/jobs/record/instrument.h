/* Instrumenting: rewrites a file so that it records counts, calls or memory accesses as it runs. */
#pragma once

#include "jobs/select/selection.h"
#include "rewrite/plan/plan.h"

/* What differs when the result is for a running process, and not for a file on disk. */
struct live_rewrite {
    uint64_t address;                  /* where its new segments go, in the file's addresses */
    VECTOR(struct plan_patch) patches; /* filled in by the job: where the process must be patched */
};

/* A new option that shapes the file must be added to its key in the cache, in cache_key.c. */
struct instrument_options {
    enum recording_kind kind;
    struct selection *selection;
    const struct listener *listener;
    const char *folder;        /* where to record whatever the environment says, or NULL */
    const char *loss_pipe;     /* the FIFO through which a process counts a loss if it can write no file; or NULL */
    bool is_exact;             /* counts are to stay exact under threads and kills */
    bool traces_imports;       /* --imports */
    bool is_named;             /* the user asked for this very file */
    bool has_note;             /* the file lasts, unlike a stand-in, and so is to carry its provenance */
    struct call_options calls; /* but `has_within`, which the selection tells */
    struct memory_options memory;
    uint32_t *next_run_number;  /* the next free number of a run, shared by all files of a trace; or NULL */
    struct live_rewrite *live;  /* or NULL */
    struct source_map *sources; /* DWARF to extend to the copies; NULL for a stand-in, which is not worth it */
};

struct instrument_summary {
    size_t functions;
    size_t functions_instrumented;
    size_t functions_partial; /* those with no room for a patch, which miss calls from old code */
    size_t imports;           /* how many are traced */
    uint64_t counters;
    uint64_t config; /* the address of the runtime's configuration in the instrumented file */
};

/* What these options select where no rule decides. */
enum selection_defaults instrument_defaults(const struct instrument_options *options);

/* Appends the bytes of the instrumented file to `file`. If the options have a `folder`, it needs instrument_bind. */
struct error *instrument_program(const struct program *program, const struct instrument_options *options,
                                 byte_buffer *file, struct instrument_summary *summary);
/* Loads the image's program, and then works as instrument_program. */
struct error *instrument_image(const struct image *image, const struct instrument_options *options, byte_buffer *file,
                               struct instrument_summary *summary);

/* Tells an instrumented file of the options' folder, loss pipe and packer. `config` comes from its summary. */
struct error *instrument_bind(const struct instrument_options *options, uint64_t config, byte_buffer *file);

/* The job of `graft instrument`: instruments the file with this name, and writes the result to `output`. */
struct error *instrument_file(const char *name, const char *output, const struct instrument_options *options,
                              struct instrument_summary *summary);
