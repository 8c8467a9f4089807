/* The job of `graft export`: writes a recording in the format of another tool. */
#pragma once

#include "jobs/read/recordings.h"

struct export_format {
    const char *name;
    uint32_t kinds; /* a bit for each recording_kind that the format can hold */
    struct error *(*write)(const struct recording_source *source, const char *output);
};

/* All formats, followed by an element whose name is NULL. */
extern const struct export_format export_formats[];

/* Describes the source's `file`, or if that is NULL, the file that ran the most. */
struct error *write_fdata(const struct recording_source *source, const char *output);

struct error *write_drmemtrace(const struct recording_source *source, const char *output);
struct error *write_champsim(const struct recording_source *source, const char *output);
