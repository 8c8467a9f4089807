/* The job of `graft diff`: reads two recordings of one kind, and shows how their functions' figures differ. */
#pragma once

#include "jobs/read/recordings.h"
#include "report/diff/side.h"

struct diff_options {
    enum recording_kind kind;
    size_t limit;
    bool as_json;
    const char *html; /* where to write an HTML report in the place of printing; or NULL */
};

/* Fills in a side's report and tree from one kind of recording. */
typedef struct error *side_reader(const struct recording_source *source, enum recording_kind kind,
                                  struct diff_side *side);

side_reader read_side_of_counts;
side_reader read_side_of_stacks;
side_reader read_side_of_memory;

struct error *diff_recordings(const struct recording_source sources[SIDES], const struct diff_options *options,
                              side_reader *read_side);
