/* Profiles of every form: `counts` and `samples` recordings, perf.data and .fdata. */
#pragma once

#include "jobs/read/recordings.h"
#include "rewrite/profile/profile.h"

struct profile_sources {
    const text_vector *paths;
    const char *earlier_output; /* where a rewrite of the program may lie, which they were taken of; or NULL */
    const struct listener *listener;
};

/* Adds what they hold for the program. It is an error if one of them knows only other builds. */
struct error *read_profiles(const struct profile_sources *sources, const struct program *program,
                            struct profile *profile);

/* What the source holds for the program, as the text of an .fdata file. */
struct error *format_fdata(const struct recording_source *source, const struct program *program, byte_buffer *text);
