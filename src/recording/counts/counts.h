/* A `counts` recording: a description of each module, and the slots that processes counted in. */
#pragma once

#include "recording/counts/module.h"

/* A zeroed recording is empty. */
struct recording {
    VECTOR(struct module) modules;
    uint64_t lost; /* processes that could not record, and indirect branches that found no room */
};

/* Adds the folder's counts to those already there. */
struct error *recording_add(struct recording *recording, const char *path);

void recording_deinit(struct recording *recording);

/* Adds one slot file's counts. */
struct error *recording_add_slot(struct recording *recording, struct span slot);

/* Writes aside, then puts the result at `path` as recording_start would. */
struct error *recording_write(const struct recording *recording, const char *path);
