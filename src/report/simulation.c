/* Attributes a simulated machine's misses to functions and source lines, and prints them as text or as JSON. */
#include "report/simulation.h"

#include "base/numbers.h"
#include "report/attribution.h"
#include "report/json.h"
#include "report/table.h"

#include <inttypes.h>

static const enum level shown_levels[LEVELS] = {LEVEL_L1I,  LEVEL_L1D,  LEVEL_L2,  LEVEL_LL,
                                                LEVEL_ITLB, LEVEL_DTLB, LEVEL_STLB};

static const struct {
    const char *key;
    const char *title;
    const char *misses_key;
    const char *misses_title;
} level_names[LEVELS] = {
    [LEVEL_L1I] = {"l1i", "L1I", "l1i_misses", "L1I misses"},
    [LEVEL_L1D] = {"l1d", "L1D", "l1d_misses", "L1D misses"},
    [LEVEL_L2] = {"l2", "L2", "l2_misses", "L2 misses"},
    [LEVEL_LL] = {"ll", "LL", "ll_misses", "LL misses"},
    [LEVEL_ITLB] = {"itlb", "ITLB", "itlb_misses", "ITLB misses"},
    [LEVEL_DTLB] = {"dtlb", "DTLB", "dtlb_misses", "DTLB misses"},
    [LEVEL_STLB] = {"stlb", "STLB", "stlb_misses"},
};

/* The figures in `functions` and `lines` are misses, in the order of `shown_levels`. */
struct simulation {
    const struct machine *machine;
    struct figure_table functions;
    struct figure_table lines;
    const char *names[MAX_FIGURES]; /* the figures' titles or JSON keys; NULL for one that is not shown */
};

static void add_misses(uint64_t *figures, const struct step_misses *step)
{
    for (size_t i = 0; figures && i < LEVELS; i++)
        figures[i] += step->misses[shown_levels[i]];
}

static void print_share_without_lines(const struct simulation *simulation)
{
    const uint64_t *misses = simulation->machine->counts.misses;
    uint64_t total = misses[LEVEL_L1I] + misses[LEVEL_L1D];
    uint64_t left = total;
    vector_for_each (row, &simulation->lines.rows)
        left -= row->figures[0] + row->figures[1];
    if (percent(left, total) >= 1)
        printf("\n%.0f%% of the L1 misses are in code with no source lines; build it with -g, or install its debug "
               "package.\n",
               percent(left, total));
}

static void print_text(const struct simulation *simulation, size_t limit)
{
    const struct machine *machine = simulation->machine;
    const struct machine_counts *counts = &machine->counts;
    printf("%-5s %16s %14s %9s  %s\n", "level", "accesses", "misses", "rate", "shape");
    for (const enum level *level = shown_levels; level < shown_levels + LEVELS; level++) {
        const struct cache_shape *shape = &machine->options.shapes[*level];
        if (shape->size)
            printf("%-5s %16" PRIu64 " %14" PRIu64 " %8.3f%%  %" PRIu64 " of %" PRIu64 " bytes, %" PRIu64 " ways\n",
                   level_names[*level].title, counts->accesses[*level], counts->misses[*level],
                   percent(counts->misses[*level], counts->accesses[*level]), shape->size / shape->line, shape->line,
                   shape->ways);
    }
    printf("\n%zu of %" PRIu64 " cores in use; %" PRIu64 " invalidations; %" PRIu64 " lines prefetched; %" PRIu64
           " gaps\n",
           machine->cores.count, machine->options.cores, counts->invalidations, counts->prefetches, counts->gaps);
    figure_table_print(&simulation->functions, simulation->names, limit);
    figure_table_print(&simulation->lines, simulation->names, limit);
    print_share_without_lines(simulation);
}

static json_t *results_json(const struct simulation *simulation, uint64_t lost, size_t limit)
{
    const struct machine_counts *counts = &simulation->machine->counts;
    json_t *object = json_object();
    for (const enum level *level = shown_levels; level < shown_levels + LEVELS; level++)
        if (simulation->machine->options.shapes[*level].size)
            json_object_set_new(object, level_names[*level].key,
                                json_pack("{so so}", "accesses", json_count(counts->accesses[*level]), "misses",
                                          json_count(counts->misses[*level])));
    json_object_update_new(object, json_pack("{so so so so so so}", "invalidations", json_count(counts->invalidations),
                                             "prefetches", json_count(counts->prefetches), "gaps",
                                             json_count(counts->gaps), "lost", json_count(lost), "functions",
                                             figure_table_json(&simulation->functions, simulation->names, limit),
                                             "lines", figure_table_json(&simulation->lines, simulation->names, limit)));
    return object;
}

static struct simulation attribute_misses(const struct machine *machine, const struct memory_recording *recording,
                                          bool as_json)
{
    struct simulation simulation = {machine};
    vector_for_each (step, &machine->steps) {
        struct step_place place = place_of_step(recording, step->step);
        add_misses(figures_of_function(&simulation.functions, place), step);
        add_misses(figures_of_line(&simulation.lines, place), step);
    }
    figure_table_sort(&simulation.functions, 2);
    figure_table_sort(&simulation.lines, 2);
    for (size_t i = 0; i < LEVELS; i++)
        if (machine->options.shapes[shown_levels[i]].size)
            simulation.names[i] =
                as_json ? level_names[shown_levels[i]].misses_key : level_names[shown_levels[i]].misses_title;
    return simulation;
}

static void simulation_deinit(struct simulation *simulation)
{
    figure_table_deinit(&simulation->functions);
    figure_table_deinit(&simulation->lines);
}

json_t *simulation_json(const struct machine *machine, const struct memory_recording *recording, size_t limit)
{
    struct simulation simulation = attribute_misses(machine, recording, true);
    json_t *results = results_json(&simulation, recording->lost, limit);
    simulation_deinit(&simulation);
    return results;
}

void print_simulation(const struct machine *machine, const struct memory_recording *recording, size_t limit,
                      bool as_json)
{
    if (as_json) {
        json_print(simulation_json(machine, recording, limit));
        return;
    }
    struct simulation simulation = attribute_misses(machine, recording, false);
    print_text(&simulation, limit);
    simulation_deinit(&simulation);
}

json_t *machine_levels_json(const struct machine_options *options)
{
    json_t *levels = json_array();
    for (const enum level *level = shown_levels; level < shown_levels + LEVELS; level++) {
        const struct cache_shape *shape = &options->shapes[*level];
        if (shape->size)
            json_array_append_new(levels, json_pack("{ss ss so so so}", "key", level_names[*level].key, "title",
                                                    level_names[*level].title, "size", json_count(shape->size), "ways",
                                                    json_count(shape->ways), "line", json_count(shape->line)));
    }
    return levels;
}
