/* The files of an application, with the share of each, and the rules for which of them are optimized. */
#pragma once

#include "jobs/tune/tuner.h"

/* A file with less of the CPU time than this cannot make the application measurably faster. */
#define MIN_SHARE 0.02

struct application_file {
    char *path;   /* without symbolic links; or KERNEL_PATH or JIT_PATH */
    char *reason; /* why it is left as it is; NULL as long as it is to be optimized */
    double share; /* of the CPU time, from 0 to 1 */
    uint64_t size;
    text_vector profiles;            /* the earlier profiles that know it; the texts are borrowed */
    struct optimize_summary summary; /* once its new layout is planned */
    bool is_named;
    bool is_busiest;   /* it ran the most in a run too short for shares, so neither share nor forecast rules it out */
    bool has_stand_in; /* a counting copy takes its place in training */
    bool used_samples; /* training gave too few counts, so the first run's samples went into its profile */
    bool is_optimized;
    bool can_hook_heap;      /* known only if the page faults made it worth asking */
    bool was_counted_first;  /* its counting copy took part in the first run */
    struct measurement gain; /* with --tune: what the file adds to the others */
};

struct application_files {
    const struct optimize_options *options;
    VECTOR(struct application_file) all;
    size_t named_count;
    size_t optimized_count;
    struct tuning tuning; /* with --tune */
    bool suggests_huge_heap;
};

void application_files_deinit(struct application_files *files);

/* Finds or adds the file with this path. The pointer is valid until another file is added. */
struct application_file *application_file_at(struct application_files *files, const char *path);

/* Adds a file that the user named. Fails if it cannot be rewritten. */
struct error *add_named_file(struct application_files *files, const char *name);

/* Gives the file a reason to be left, unless it has one already. */
PRINTF_LIKE(2) void leave_file(struct application_file *file, const char *format, ...);

/* Makes a failure that concerns one file the reason to leave it. For a named file, it returns the error instead. */
struct error *leave_file_on_error(struct application_file *file, struct error *error);

/* Leaves an unnamed file if what it is speaks against it. This reads only its headers, and runs no analysis. */
void judge_kind(const struct application_files *files, struct application_file *file);

/* Judges all files by their kind and then by their share, and sorts them by their share. */
void judge_files(struct application_files *files, double min_share);

/* Leaves an unnamed file if its `summary` promises no gain, unless it has a major share and its code can move. */
void judge_forecast(struct application_file *file);
