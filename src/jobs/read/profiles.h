/* Reads a profile from any of its forms: a `counts` or `samples` recording, perf.data, or BOLT's .fdata. */
#pragma once

#include "jobs/read/recordings.h"
#include "rewrite/profile/profile.h"

struct profile_sources {
    const text_vector *paths;
    const char *earlier_output; /* where a rewrite of the program may lie that samples were taken of; or NULL */
    const struct listener *listener;
};

/* Adds what the sources hold for the program to `profile`. It is an error if a source knows only other builds. */
struct error *read_profiles(const struct profile_sources *sources, const struct program *program,
                            struct profile *profile);

/* Appends what the source holds for the program to `text`, in the .fdata format. */
struct error *format_fdata(const struct recording_source *source, const struct program *program, byte_buffer *text);
