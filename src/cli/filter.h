/* The options by which `report`, `view` and `export` cut a recording. */
#pragma once

#include "cli/command.h"
#include "report/filter.h"

/* For the table of a command. */
#define FILTER_OPTIONS                                                                                                 \
    {OPTION_THREAD, "for calls, samples and memory: take only this thread"},                                           \
        {OPTION_FUNCTION, "for calls and samples: take only matching functions, and what they call"},                  \
        {OPTION_FROM, "for calls, samples and memory: start this long after the recording did, as in 1.5s"},           \
        {OPTION_UNTIL, "for calls, samples and memory: stop this long after the recording started"},                   \
        {OPTION_MIN_TIME, "for calls: leave out shorter calls; TIME is as in 500ns, 20us, 1.5ms or 2s"},               \
    {                                                                                                                  \
        OPTION_DEPTH, "for calls and samples: take only N levels of calls"                                             \
    }

/* Reads just --from and --until. */
struct error *read_window(const struct arguments *arguments, struct filter *filter);

/* Checks that the options suit the kind of recording. The filter borrows its pattern from the arguments. */
struct error *read_filter(struct arguments *arguments, enum recording_kind kind, struct filter *filter);
