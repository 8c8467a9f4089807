/* BOLT's .fdata, a profile as text. docs/formats.md has its two forms. */
#pragma once

#include "rewrite/profile/raw_profile.h"

/* Having no build ID, the file shows that it is for another build only by records that do not fit. */
struct fdata_fit {
    uint64_t records;
    uint64_t misfits;
    uint64_t first_misfit; /* its line */
};

struct error *fdata_read(struct span text, const struct program *program, struct raw_profile *raw,
                         struct fdata_fit *fit);

void fdata_write_branches(const struct program *program, const struct profile *profile, byte_buffer *output);
void fdata_write_samples(const struct program *program, const struct raw_profile *raw, byte_buffer *output);
