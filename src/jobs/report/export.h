/* A recording in the formats of other tools. */
#pragma once

#include "jobs/read/recordings.h"

struct export_format {
    const char *name;
    uint32_t kinds; /* a bit for each kind that it can hold */
    struct error *(*write)(const struct recording_source *source, const char *output);
};

/* The last has no name. */
extern const struct export_format export_formats[];

/* For the source's `file`, or else for the one that ran the most. */
struct error *write_fdata(const struct recording_source *source, const char *output);

struct error *write_drmemtrace(const struct recording_source *source, const char *output);
struct error *write_champsim(const struct recording_source *source, const char *output);
