/* Reads and writes a recording's tallies: the shared pages in which processes count losses and leave breadcrumbs of
 * system calls, since a sandbox may leave them no other way to report. struct tally in format.h has the layout. */
#pragma once

#include "base/error.h"
#include "recording/format.h"

/* The sum of all tallies of a recording. */
struct tally_totals {
    uint64_t lost;
    uint64_t breadcrumbs;  /* system calls of the runtime that are under way, or that never returned */
    uint32_t system_call;  /* the number of one of those */
    uint64_t refused_call; /* as in struct tally; from any tally in which it is not zero */
};

/* Adds up the tallies of the recording at `path`. One that cannot be read is ignored. */
struct tally_totals recording_read_tallies(const char *path);

/* Writes a new tally, KEY.tally, that starts with `lost` losses. */
struct error *recording_put_tally(const char *path, uint64_t key, uint64_t lost);

/* Adds to the losses of KEY.tally, or creates it. The addition is atomic, since processes may have the file mapped. */
struct error *recording_add_to_tally(const char *path, uint64_t key, uint64_t lost);
