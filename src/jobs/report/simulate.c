/* Feeds the simulator from a stored recording, or straight from a running command. */
#include "jobs/report/simulate.h"

#include "base/files/scratch.h"
#include "base/memory.h"
#include "recording/folder.h"
#include "recording/memory/relay.h"
#include "recording/memory/replay.h"
#include "report/memory_report.h"
#include "report/simulation.h"

#include <inttypes.h>

static struct error *conclude(const struct machine *machine, const struct memory_recording *recording,
                              const struct simulate_options *options, const struct listener *listener)
{
    const struct machine_counts *counts = &machine->counts;
    if (options->machine.is_physical && counts->pages == counts->unavailable_pages)
        return error_create("the trace has no physical addresses; record it with --physical, as root");
    if (options->machine.is_physical && counts->unavailable_pages)
        listener->warn("%" PRIu64 " of %" PRIu64 " pages have no physical address, and keep their virtual one",
                       counts->unavailable_pages, counts->pages);
    if (options->machine.warm_up && !counts->accesses[LEVEL_L1I])
        listener->warn("the trace ends before its warm-up does");
    print_simulation(machine, recording, options->limit, options->as_json);
    return NULL;
}

static struct error *run_through(struct machine *machine, struct memory_recording *recording)
{
    struct relay relay = {machine_sink(machine)};
    struct error *error = trace_replay(recording, relay_sink(&relay));
    relay_finish(&relay);
    return error;
}

struct error *simulate_recording(const struct recording_source *source, const struct simulate_options *options)
{
    struct memory_recording recording;
    struct machine *machine = machine_create(&options->machine);
    struct error *error = open_memory(source, &recording);
    if (!error)
        error = run_through(machine, &recording);
    if (!error)
        error = error_about(source->path, conclude(machine, &recording, options, source->listener));
    machine_destroy(machine);
    return close_memory(&recording, error);
}

static struct error *add_figures(struct memory_recording *recording, json_t *data)
{
    json_t *report;
    TRY(memory_report_json(recording, SIZE_MAX, &report));
    json_object_set_new(data, "report", report);
    json_object_set_new(data, "levels", machine_levels_json(&default_machine));
    struct machine *machine = machine_create(&default_machine);
    struct error *error = run_through(machine, recording);
    if (!error)
        json_object_set_new(data, "simulation", simulation_json(machine, recording, SIZE_MAX));
    machine_destroy(machine);
    return error;
}

struct error *add_memory_to_html(const struct recording_source *source, json_t *data)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording, error ? error : add_figures(&recording, data));
}

struct error *simulate_command_run(const struct record_options *record, const struct simulate_options *options,
                                   struct outcome *outcome)
{
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    char *folder = text_format("%s/trace", scratch);
    struct memory_recording recording = {folder};
    struct machine *machine = machine_create(&options->machine);
    struct record_options live = *record;
    live.output = folder;
    live.modules = &recording;
    live.sink = machine_sink(machine);
    struct error *error = record_command_run(&live, outcome);
    recording.lost += recording_count_losses(folder);
    if (!error)
        error = error_about(record->workload.command[0],
                            conclude(machine, &recording, options, record->instrument.listener));
    machine_destroy(machine);
    scratch_remove(scratch);
    free(scratch);
    free(folder);
    return close_memory(&recording, error);
}
