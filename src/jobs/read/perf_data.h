/* Reads perf.data as Graft's own samples, and its branch stacks as evidence. */
#pragma once

#include "rewrite/profile/raw_profile.h"

/* Of a `samples` recording, or of perf.data. */
struct error *read_samples(const char *path, sample_set_vector *sets);

/* Whether some samples stand for time and others, such as those of page faults, do not. */
bool samples_mix_units(const sample_set_vector *sets);

/* As recording_kind_of, for which perf.data is a `samples` recording. */
struct error *source_kind_of(const char *path, enum recording_kind *kind);

/* Adds the branch stacks that concern the evidence's file. Gives the samples as a set, which has no names; with branch
 * stacks, only its files count. `spare_files` are tried, by build ID, for those that are not where they were. */
struct error *read_perf_raw_profile(const char *path, const text_vector *spare_files, struct raw_profile *evidence,
                                    struct sample_set *samples);
