/* The job of `graft simulate`: runs a `memory` trace through the cache simulator. */
#pragma once

#include "jobs/read/recordings.h"
#include "jobs/record/record.h"
#include "report/simulation.h"

struct simulate_options {
    struct simulation_options simulation;
    bool as_json;
};

struct error *simulate_recording(const struct recording_source *source, const struct simulate_options *options);

/* Records the command and simulates it as it runs, so that no trace is stored. */
struct error *simulate_command_run(const struct record_options *record, const struct simulate_options *options,
                                   struct outcome *outcome);

/* Adds the memory report, and all the simulator's tables for this machine, to the data of an HTML report. */
struct error *add_memory_to_html(const struct recording_source *source, const struct machine_options *machine,
                                 json_t *data);
