/* Runs a `memory` trace through the simulator. */
#pragma once

#include "jobs/read/recordings.h"
#include "jobs/record/record.h"
#include "report/simulate/machine.h"

struct simulate_options {
    struct machine_options machine;
    size_t limit;
    bool as_json;
};

struct error *simulate_recording(const struct recording_source *source, const struct simulate_options *options);

/* Keeps no trace. */
struct error *simulate_command_run(const struct record_options *record, const struct simulate_options *options,
                                   struct outcome *outcome);

/* Adds the report, and the misses of the default machine, to the data of a page. */
struct error *add_memory_to_html(const struct recording_source *source, json_t *data);
