/* A `counts` recording in memory: each module's description, with the sum of all its counter files. Several folders can
 * be added to one recording, and the result written out again, which is how `graft merge` works. module.h turns a
 * module's counters into counts of functions, blocks and edges. */
#pragma once

#include "recording/counts/module.h"

/* A zeroed recording is empty. It keeps the modules' descriptions mapped until counts_recording_deinit. */
struct counts_recording {
    VECTOR(struct module) modules;
    uint64_t lost; /* processes that could not record, and indirect branches that found no room */
};

/* Adds the recording at `path`. Modules with the same key become one, and their counts add up. */
struct error *counts_recording_add_folder(struct counts_recording *recording, const char *path);

void counts_recording_deinit(struct counts_recording *recording);

/* Adds the counts of one counter file, whose module must be in the recording already. */
struct error *counts_recording_add_counter_file(struct counts_recording *recording, struct span counter_file);

/* Writes the recording to `path`, as recording_create does, with one counter file for each module. */
struct error *counts_recording_write(const struct counts_recording *recording, const char *path);
