/* A recording: a folder with a marker, a description of each module, and the slots that processes counted in. */
#pragma once

#include "recording/module.h"

/* A zeroed recording is empty. */
struct recording {
    VECTOR(struct module) modules;
    uint64_t lost; /* processes that could not record, and indirect branches that found no room */
};

bool folder_is_recording(const char *path);

/* Adds the folder's counts to those already there. */
struct error *recording_add(struct recording *recording, const char *path);

void recording_deinit(struct recording *recording);

/* Adds one slot file's counts. */
struct error *recording_add_slot(struct recording *recording, struct span slot);

/* Fails if something is at `path` that a recording may not replace. */
struct error *recording_check_place(const char *path);

/* Makes an empty recording at `path`. One that is there is kept as `path`.old, or, with `append`, stays. */
struct error *recording_start(const char *path, bool append);

/* Writes aside, then puts the result at `path` as recording_start would. */
struct error *recording_write(const struct recording *recording, const char *path);
