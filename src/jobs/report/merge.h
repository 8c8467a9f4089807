/* The job of `graft merge`: adds recordings of one kind up into a new one. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Merges recordings of one kind, and fails if a path holds another kind. */
typedef struct error *recording_merger(const text_vector *paths, const char *output);

recording_merger merge_counts, merge_samples, merge_calls, merge_memory;

/* Runs `merge` so that the result is private to its owner if any of the recordings is. */
struct error *merge_recordings(const text_vector *paths, const char *output, recording_merger *merge);
