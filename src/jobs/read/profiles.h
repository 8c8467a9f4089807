/* Reads a profile from any of its forms: a `counts` or `samples` recording, a saved profile, perf.data, or BOLT's
 * .fdata. */
#pragma once

#include "jobs/read/recordings.h"
#include "recording/samples/samples.h"
#include "rewrite/profile/profile.h"

struct profile_sources {
    const text_vector *paths;
    const char *earlier_output; /* where a rewrite of the program may lie that samples were taken of; or NULL */
    const struct listener *listener;

    /* NULL unless a saved profile of another build is acceptable. Then it is lowered to the share of such a profile
     * that could be matched, so the caller sets it to one first. */
    double *matched_share;

    sample_set_vector *samples; /* unless NULL, the sample sets that are read are appended to this */
};

/* Adds what the sources hold for the program to `profile`. It is an error if a source knows only other builds. */
struct error *read_profiles(const struct profile_sources *sources, const struct program *program,
                            struct profile *profile);

/* Writes the program's profile to `path` as a saved profile, which is private if the program's file is. */
struct error *save_profile(const struct profile *profile, const struct program *program, const char *path);

/* Appends what the source holds for the program to `text`, in the .fdata format. */
struct error *format_fdata(const struct recording_source *source, const struct program *program, byte_buffer *text);
