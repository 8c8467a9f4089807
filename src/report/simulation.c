/* Sets up a machine with the observers that the options ask for, and shows the results as text or as JSON. */
#include "report/simulation.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/memory/excerpt.h"
#include "report/caller_misses.h"
#include "report/code_misses.h"
#include "report/data_misses.h"
#include "report/json.h"
#include "report/sharing_report.h"
#include "report/simulate/relayed.h"
#include "report/table.h"

#include <inttypes.h>

struct simulation *simulation_create(const struct simulation_options *options, struct memory_recording *recording)
{
    struct simulation *simulation = allocate(1, sizeof *simulation);
    *simulation = (struct simulation){*options, recording, machine_create(&options->machine)};
    if (options->groups[GROUP_DATA] || options->lists_sharing) {
        simulation->data = data_tracker_create();
        machine_observe(simulation->machine, data_tracker_observer(simulation->data));
    }
    if (options->groups[GROUP_CALLER]) {
        simulation->callers = caller_tracker_create(recording);
        machine_observe(simulation->machine, caller_tracker_observer(simulation->callers));
    }
    if (options->lists_sharing)
        simulation->sharing = sharing_tracker_create(recording, simulation->machine, simulation->data);
    else if (options->notes_false_sharing)
        simulation->rough_sharing = sharing_tracker_create_rough(recording);
    return simulation;
}

void simulation_destroy(struct simulation *simulation)
{
    machine_destroy(simulation->machine);
    data_tracker_destroy(simulation->data);
    caller_tracker_destroy(simulation->callers);
    sharing_tracker_destroy(simulation->sharing);
    sharing_tracker_destroy(simulation->rough_sharing);
    free(simulation);
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct simulation *simulation = context;
    if (simulation->rough_sharing)
        sharing_tracker_take(simulation->rough_sharing, batch);
    return simulation->next.take(simulation->next.context, batch);
}

/* Returns a sink that does what belongs in the decoder's thread, and passes the batch on. */
static struct trace_sink sink_before(struct simulation *simulation, struct trace_sink next)
{
    simulation->next = next;
    next.context = simulation;
    next.take = take_batch;
    return next;
}

struct trace_sink simulation_sink(struct simulation *simulation)
{
    return sink_before(simulation, machine_sink(simulation->machine));
}

/* Where the observers allow it, one thread decodes while another simulates. */
static struct error *replay(struct simulation *simulation)
{
    struct trace_sink machine = machine_sink(simulation->machine);
    struct relay relay = {0};
    bool is_relayed = true;
    vector_for_each (observer, &simulation->machine->observers)
        is_relayed &= !observer->reads_recording;
    const struct trace_sink sink = sink_before(simulation, is_relayed ? relayed_sink(&machine, &relay) : machine);
    struct error *error = replay_excerpt(simulation->recording, NULL, sink, NULL);
    relay_finish(&relay);
    return error;
}

/* The data tracker, which is the first observer, gets a thread of its own unless the sharing tracker listens to it. */
struct error *simulation_replay(struct simulation *simulation)
{
    if (!simulation->data || simulation->sharing)
        return replay(simulation);
    struct machine_observer *first = simulation->machine->observers.items;
    struct machine_observer data = *first;
    struct relay relay;
    *first = relayed_observer(&data, &relay);
    struct error *error = replay(simulation);
    relay_finish(&relay);
    *first = data;
    return error;
}

static void print_levels(const struct machine *machine)
{
    const struct machine_counts *counts = &machine->counts;
    printf("%-5s %16s %14s %9s  %s\n", "level", "accesses", "misses", "rate", "shape");
    for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
        const struct cache_shape *shape = &machine->options.shapes[name->level];
        uint64_t misses = counts->misses.levels[name->level].all;
        if (shape->size)
            printf("%-5s %16" PRIu64 " %14" PRIu64 " %8.3f%%  %" PRIu64 " of %" PRIu64 " bytes, %" PRIu64 " ways\n",
                   name->title, counts->accesses[name->level], misses, percent(misses, counts->accesses[name->level]),
                   shape->size / shape->line, shape->line, shape->ways);
    }
}

static void print_kinds(const struct machine *machine)
{
    printf("\n%-9s %12s %12s", "misses", "reads", "writes");
    for (size_t kind = 0; kind < MISS_KINDS; kind++)
        printf(" %12s", miss_kind_names[kind]);
    putchar('\n');
    for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
        const struct level_misses *misses = &machine->counts.misses.levels[name->level];
        if (!machine->options.shapes[name->level].size || is_tlb(name->level))
            continue;
        printf("of %-6s %12" PRIu64 " %12" PRIu64, name->title, misses->all - misses->writes, misses->writes);
        for (size_t kind = 0; kind < MISS_KINDS; kind++)
            printf(" %12" PRIu64, misses->kinds[kind]);
        putchar('\n');
    }
}

/* Prints the table, and frees it. */
static void print_table(const struct simulation *simulation, struct miss_table table)
{
    miss_table_print(&table, &simulation->options.machine, simulation->options.limit);
    miss_table_deinit(&table);
}

static uint64_t first_level_misses(const struct miss_counts *counts)
{
    return counts->levels[LEVEL_L1I].all + counts->levels[LEVEL_L1D].all;
}

/* Code without source lines is listed by instruction, if it has a share of the misses that matters. */
static void print_lines(const struct simulation *simulation)
{
    struct miss_table lines = misses_by_line(simulation->machine, simulation->recording);
    uint64_t total = first_level_misses(&simulation->machine->counts.misses);
    uint64_t left = total;
    vector_for_each (row, &lines.rows)
        left -= first_level_misses(&row->counts);
    print_table(simulation, lines);
    if (percent(left, total) < 1)
        return;
    printf("\n%.0f%% of the L1 misses are in code with no source lines; build it with -g, or install its debug "
           "package.\n",
           percent(left, total));
    if (!simulation->options.groups[GROUP_INSTRUCTION])
        print_table(simulation, misses_by_instruction(simulation->machine, simulation->recording, true));
}

void simulation_print(struct simulation *simulation)
{
    const struct machine *machine = simulation->machine;
    const struct machine_counts *counts = &machine->counts;
    const uint64_t line_size = machine->options.shapes[LEVEL_L1D].line;
    print_levels(machine);
    print_kinds(machine);
    printf("\n%zu of %" PRIu64 " cores in use; %" PRIu64 " invalidations; %" PRIu64 " lines prefetched; %" PRIu64
           " gaps\n",
           machine->cores.count, machine->options.cores, counts->invalidations, counts->prefetches, counts->gaps);
    if (simulation->rough_sharing)
        print_false_sharing_note(simulation->rough_sharing, line_size, counts->accesses[LEVEL_L1D]);
    print_table(simulation, misses_by_function(machine, simulation->recording));
    print_lines(simulation);
    if (simulation->callers)
        print_table(simulation, misses_by_caller(simulation->callers, simulation->options.depth));
    if (simulation->options.groups[GROUP_INSTRUCTION])
        print_table(simulation, misses_by_instruction(machine, simulation->recording, false));
    if (simulation->options.groups[GROUP_DATA])
        print_data_misses(simulation->data, &simulation->options.machine, simulation->options.limit);
    if (simulation->sharing)
        print_sharing(simulation->sharing, line_size, simulation->options.limit);
}

/* Adds the table to the results under this key, and frees it. */
static void add_table(const struct simulation *simulation, json_t *results, const char *key, struct miss_table table,
                      size_t limit)
{
    json_object_set_new(results, key, miss_table_json(&table, &simulation->options.machine, limit));
    miss_table_deinit(&table);
}

static json_t *totals_json(const struct simulation *simulation)
{
    const struct machine_counts *counts = &simulation->machine->counts;
    json_t *totals = json_object();
    for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
        if (!simulation->options.machine.shapes[name->level].size)
            continue;
        json_t *level = json_pack("{so}", "accesses", json_count(counts->accesses[name->level]));
        add_misses_json(level, "", name->level, &counts->misses.levels[name->level]);
        json_object_set_new(totals, name->key, level);
    }
    json_object_update_new(totals,
                           json_pack("{so so so so}", "invalidations", json_count(counts->invalidations), "prefetches",
                                     json_count(counts->prefetches), "gaps", json_count(counts->gaps), "lost",
                                     json_count(simulation->recording->lost)));
    return totals;
}

static json_t *results_json(struct simulation *simulation, size_t max_causes)
{
    const struct machine *machine = simulation->machine;
    json_t *results = totals_json(simulation);
    add_table(simulation, results, "functions", misses_by_function(machine, simulation->recording),
              simulation->options.limit);
    add_table(simulation, results, "lines", misses_by_line(machine, simulation->recording), simulation->options.limit);
    if (simulation->callers)
        add_table(simulation, results, "callers", misses_by_caller(simulation->callers, simulation->options.depth),
                  max_causes);
    if (simulation->options.groups[GROUP_INSTRUCTION])
        add_table(simulation, results, "instructions", misses_by_instruction(machine, simulation->recording, false),
                  max_causes);
    if (simulation->options.groups[GROUP_DATA])
        add_data_misses_json(results, simulation->data, &simulation->options.machine, max_causes);
    if (simulation->sharing)
        json_object_set_new(results, "sharing",
                            sharing_json(simulation->sharing, machine->options.shapes[LEVEL_L1D].line, max_causes));
    return results;
}

json_t *simulation_json(struct simulation *simulation)
{
    return results_json(simulation, simulation->options.limit);
}

/* The name and shape of each cache and TLB that the machine has, in the order in which they are shown. */
static json_t *levels_json(const struct machine_options *options)
{
    json_t *levels = json_array();
    for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
        const struct cache_shape *shape = &options->shapes[name->level];
        if (shape->size)
            json_array_append_new(levels, json_pack("{ss ss so so so}", "key", name->key, "title", name->title, "size",
                                                    json_count(shape->size), "ways", json_count(shape->ways), "line",
                                                    json_count(shape->line)));
    }
    return levels;
}

json_t *simulation_page_json(struct simulation *simulation, size_t max_causes)
{
    static const char *const policies[] = {[POLICY_LRU] = "LRU", [POLICY_FIFO] = "FIFO", [POLICY_LFU] = "LFU"};
    const struct machine_options *options = &simulation->options.machine;
    json_t *machine =
        json_pack("{so so ss so sb sb}", "levels", levels_json(options), "cores", json_count(options->cores), "policy",
                  policies[options->policy], "warm_up", json_count(options->warm_up), "prefetches",
                  options->prefetches_next_line, "is_physical", options->is_physical);
    return json_pack("{so so so so}", "machine", machine, "simulation", results_json(simulation, max_causes),
                     "max_causes", json_count(max_causes), "chain_depth", json_count(simulation->options.depth));
}
