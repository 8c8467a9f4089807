/* What the summary of `graft optimize` says about --tune, and about --huge-heap where there was no tuning. */
#pragma once

#include "jobs/tune/tuner.h"

#include <jansson.h>

void print_tuning(const struct tune_options *options, const struct tuning *tuning);
void print_heap_advice(void);

json_t *json_of_measurement(const struct measurement *measurement);

/* Adds the key `tuning` to the summary's object, or without --tune the key `huge_heap_suggested`. */
void add_tuning_json(const struct optimize_options *options, const struct tuning *tuning, bool suggests_huge_heap,
                     json_t *object);
