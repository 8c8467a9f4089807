/* Reads perf.data wherever a `samples` recording is accepted. */
#pragma once

#include "rewrite/profile/raw_profile.h"

/* Appends the sample sets of a `samples` recording, or of perf.data. */
struct error *read_samples(const char *path, sample_set_vector *sets);

/* The same. Where a file that perf sampled is not at its path, `spare_files` are tried by build ID. */
struct error *read_samples_with_spares(const char *path, const text_vector *spare_files, sample_set_vector *sets);

/* Whether some samples stand for time and others, such as those of page faults, do not. */
bool samples_mix_units(const sample_set_vector *sets);

/* As recording_kind_of, but takes perf.data too, which counts as a `samples` recording. */
struct error *source_kind_of(const char *path, enum recording_kind *kind);

/* Adds to `raw` the branch stacks that concern its file, and gives the samples as a set without function names. If
 * there were branch stacks, that set only lists the files. Where a sampled file is no longer at its path, `spare_files`
 * are tried by build ID. */
struct error *read_perf_raw_profile(const char *path, const text_vector *spare_files, struct raw_profile *raw,
                                    struct sample_set *samples);
