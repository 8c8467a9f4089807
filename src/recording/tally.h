/* Reads and writes tallies: the pages in which processes count losses and mark their system calls, since a sandbox may
 * leave them no other way to tell. */
#pragma once

#include "base/error.h"
#include "recording/format.h"

/* What all tallies of a recording hold. One that cannot be read is passed over. */
struct tally_totals {
    uint64_t lost;
    uint64_t marks;        /* system calls of the runtime that are under way, or that never returned */
    uint32_t system_call;  /* the number of one of those */
    uint64_t refused_call; /* as in a tally */
};

struct tally_totals recording_read_tallies(const char *path);

/* Adds a tally that is named after `key`. */
struct error *recording_put_tally(const char *path, uint64_t key, uint64_t lost);

/* Adds to the losses of a tally that processes may have mapped. */
struct error *recording_add_to_tally(const char *path, uint64_t key, uint64_t lost);
