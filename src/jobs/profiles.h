/* Profiles of every form: `counts` and `samples` recordings, perf.data and .fdata. */
#pragma once

#include "jobs/traces.h"
#include "profile/profile.h"

struct profile_sources {
    const text_vector *paths;
    const char *earlier_output; /* where a rewrite of the program may lie, which they were taken of; or NULL */
    const struct listener *listener;
};

/* Adds what they hold for the program. It is an error if one of them knows only other builds. */
struct error *read_profiles(const struct profile_sources *sources, const struct program *program,
                            struct profile *profile);

/* For the source's `file`, or else for the one that ran the most. */
struct error *write_fdata(const struct trace_source *source, const char *output);
