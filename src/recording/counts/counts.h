/* A `counts` recording: a description of each module, and the slots that processes counted in. */
#pragma once

#include "recording/counts/module.h"

/* A zeroed recording is empty. */
struct counts_recording {
    VECTOR(struct module) modules;
    uint64_t lost; /* processes that could not record, and indirect branches that found no room */
};

/* Adds the folder's counts to those already there. */
struct error *counts_add_folder(struct counts_recording *recording, const char *path);

void counts_deinit(struct counts_recording *recording);

/* Adds one slot file's counts. */
struct error *counts_add_counter_file(struct counts_recording *recording, struct span slot);

/* Writes aside, then puts the result at `path` as recording_start would. */
struct error *counts_write(const struct counts_recording *recording, const char *path);
