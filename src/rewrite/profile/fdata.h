/* Reads and writes .fdata, BOLT's profile as text. It lists either branches or samples; docs/formats.md has both
 * forms. */
#pragma once

#include "rewrite/profile/raw_profile.h"

/* How well an .fdata file matches the program. It has no build ID, so the only sign that it is for another build is
 * a "misfit": a record that names no code of the program, or a branch that names the middle of an instruction. */
struct fdata_fit {
    uint64_t records;
    uint64_t misfits;
    uint64_t first_misfit; /* its line number */
};

/* Adds the records of `text` to the raw profile. A malformed line is an error; a misfit is only counted. */
struct error *fdata_read(struct span text, const struct program *program, struct raw_profile *raw,
                         struct fdata_fit *fit);

/* Appends the profile to `output`, in the form that lists branches. */
void fdata_write_branches(const struct program *program, const struct profile *profile, byte_buffer *output);

/* Appends the raw profile's samples to `output`, in the `no_lbr` form. */
void fdata_write_samples(const struct program *program, const struct raw_profile *raw, byte_buffer *output);
