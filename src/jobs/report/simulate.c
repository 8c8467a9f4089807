/* Feeds the simulator from a stored recording, or straight from a running command. */
#include "jobs/report/simulate.h"

#include "base/files/scratch.h"
#include "base/memory.h"
#include "recording/folder.h"
#include "report/data_misses.h"
#include "report/json.h"
#include "report/memory_report.h"

#include <inttypes.h>

enum {
    PAGE_CAUSES = 1000 /* the most rows that an HTML report has in each table of causes */
};

/* Says so if the trace did not suit the options. */
static struct error *check_trace(const struct simulation *simulation, const struct listener *listener)
{
    const struct simulation_options *options = &simulation->options;
    const struct machine_counts *counts = &simulation->machine->counts;
    if (options->machine.is_physical && counts->pages == counts->unavailable_pages)
        return error_create("the trace has no physical addresses; record it with --physical, as root");
    if (options->machine.is_physical && counts->unavailable_pages)
        listener->warn("%" PRIu64 " of %" PRIu64 " pages have no physical address, and keep their virtual one",
                       counts->unavailable_pages, counts->pages);
    if (options->machine.warm_up && !counts->accesses[LEVEL_L1I])
        listener->warn("the trace ends before its warm-up does");
    else if (excerpt_is_set(&simulation->recording->excerpt) && !counts->accesses[LEVEL_L1I])
        listener->warn("the trace has no instruction in that window");
    return NULL;
}

static struct error *conclude(struct simulation *simulation, bool as_json, const struct listener *listener)
{
    TRY(check_trace(simulation, listener));
    if (simulation->data && simulation->data->owners.modules_without_data)
        listener->warn("the trace is from an older Graft, which noted no variables or allocations; record it again");
    if (as_json)
        json_print(simulation_json(simulation));
    else
        simulation_print(simulation);
    return NULL;
}

static struct error *simulate_stored(struct memory_recording *recording, const struct recording_source *source,
                                     const struct simulate_options *options)
{
    struct simulation *simulation = simulation_create(&options->simulation, recording);
    struct error *error = simulation_replay(simulation);
    if (!error)
        error = error_about(source->path, conclude(simulation, options->as_json, source->listener));
    simulation_destroy(simulation);
    return error;
}

struct error *simulate_recording(const struct recording_source *source, const struct simulate_options *options)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording, error ? error : simulate_stored(&recording, source, options));
}

static struct error *add_simulation(struct memory_recording *recording, const struct recording_source *source,
                                    const struct machine_options *machine, json_t *data)
{
    const struct simulation_options options = {
        *machine, .groups = {[GROUP_DATA] = true, [GROUP_CALLER] = true, [GROUP_INSTRUCTION] = true},
        .lists_sharing = true, .depth = SHOWN_CHAIN_DEPTH, .limit = SIZE_MAX};
    struct simulation *simulation = simulation_create(&options, recording);
    struct error *error = simulation_replay(simulation);
    if (!error)
        error = error_about(source->path, check_trace(simulation, source->listener));
    if (!error)
        json_object_update_new(data, simulation_page_json(simulation, PAGE_CAUSES));
    simulation_destroy(simulation);
    return error;
}

struct error *add_memory_to_html(const struct recording_source *source, const struct machine_options *machine,
                                 json_t *data)
{
    struct memory_recording recording;
    json_t *report;
    struct error *error = open_memory(source, &recording);
    if (!error)
        error = memory_report_json(&recording, SIZE_MAX, &report);
    if (!error) {
        json_object_set_new(data, "report", report);
        error = add_simulation(&recording, source, machine, data);
    }
    return close_memory(&recording, error);
}

/* To tell whose data is where, the simulator needs the threads in the order of time. So the packer reads buffers that
 * are still being filled, which it cannot do if they are yet to be cut or translated. The trace is then stored first.
 */
static bool can_simulate_live(const struct instrument_options *options, struct trace_sink sink)
{
    const struct memory_options *memory = &options->memory;
    return !sink.wants_data ||
           !(memory->skip || memory->limit || memory->has_pages || selection_has_regions(options->selection));
}

static struct error *run_into(struct simulation *simulation, struct record_options record, struct outcome *outcome)
{
    struct memory_recording *recording = simulation->recording;
    record.output = recording->folder;
    if (!can_simulate_live(&record.instrument, simulation_sink(simulation))) {
        TRY(record_command_run(&record, outcome));
        TRY(memory_recording_read(record.output, recording));
        return simulation_replay(simulation);
    }
    record.modules = recording;
    record.sink = simulation_sink(simulation);
    struct error *error = record_command_run(&record, outcome);
    recording->lost += recording_count_losses(record.output);
    return error;
}

struct error *simulate_command_run(const struct record_options *record, const struct simulate_options *options,
                                   struct outcome *outcome)
{
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    char *folder = text_format("%s/trace", scratch);
    struct memory_recording recording = {folder};
    struct simulation *simulation = simulation_create(&options->simulation, &recording);
    struct error *error = run_into(simulation, *record, outcome);
    if (!error)
        error = error_about(record->workload.command[0],
                            conclude(simulation, options->as_json, record->instrument.listener));
    simulation_destroy(simulation);
    scratch_remove(scratch);
    free(scratch);
    free(folder);
    return close_memory(&recording, error);
}
