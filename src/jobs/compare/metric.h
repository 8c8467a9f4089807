/* A metric is a number that a run prints, such as transactions a second. A regular expression picks it out. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <regex.h>

struct metric {
    regex_t expression;
    const char *pattern;
    bool is_lower_better;
};

/* Borrows the pattern, which must have a group. The metric needs metric_deinit only after a success. */
struct error *metric_init(const char *pattern, bool is_lower_better, struct metric *metric);
void metric_deinit(struct metric *metric);

/* Reads what the first group captures in the last matching line of `output`, or else of `messages`. Fails if there is
 * none, or if that is no positive number. `source` says whose output it is, as in "the load". */
struct error *metric_read(const struct metric *metric, struct span output, struct span messages, const char *source,
                          double *value);
