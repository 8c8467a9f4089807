/* Prints the steps of a view to standard output: as indented lines, or as the elements of a JSON array. */
#pragma once

#include "report/timeline_view.h"
#include "report/track.h"

/* To start, set `trace` and `options` in a zeroed printer. */
struct step_printer {
    const struct call_trace *trace;
    const struct view_options *options;
    uint64_t number; /* of the steps so far, skipped ones included */
};

/* Whether the limit leaves room for another step, and the output still takes it. */
bool step_printer_has_room(const struct step_printer *printer);

/* Prints a step of the thread with this index, unless it is to be skipped. */
void print_step(struct step_printer *printer, size_t thread, const struct track_step *next);

/* A new JSON object that says which function ran in which thread. */
json_t *call_json(const struct call_trace *trace, size_t thread, uint32_t function);

/* What to print for the track's last step. A call with values takes just one line if nothing lies within it. */
const struct track_step *step_to_print(const struct step_printer *printer, struct track *track,
                                       const struct track_step *next);
