/* Runs and measures the rounds. The originals get stand-ins too, written in the same manner as the candidates', since
 * how a file was written decides how the page cache maps it. Each side goes first in turn, so that drift and warm
 * caches favour none. */
#include "jobs/compare/compare.h"

#include "base/clock.h"
#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "process/launch/loaded_files.h"

#include <math.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    OLD_SIDE = 0,
    USUAL_PAIRS = 20,
    MOST_PAIRS = 200,
    SHORTEST_SECONDS = 2,
    LONGEST_SECONDS = 120,
    MOST_REPEATS = 16, /* of a side within one round */
    STEADY_RUNS = 4,   /* so many more runs of the old side must agree before a candidate is blamed for its output */
};

/* What is kept for one side while it is measured. */
struct trial {
    const struct side *side;
    struct stand_ins stand_ins;
    VECTOR(double) values[MEASURES]; /* one for each round in which the side ran */
    char *difference;
    bool is_retired;
};

struct comparer {
    struct experiment *experiment; /* a copy, since tuning may come to ignore the output */
    const struct listener *listener;
    struct trial *trials;
    size_t count; /* of sides */
    struct runner runner;
    struct run_result reference; /* a run of the old side, which all later runs must equal */
    double reference_seconds;    /* what that run took in all, with its preparation and a server's start */
    size_t rounds;               /* so far */
    char *scratch;
    bool is_tuning;
};

static struct error *add_stand_ins(struct comparer *comparer, size_t side, const char *scratch)
{
    struct trial *trial = &comparer->trials[side];
    const struct side *originals = comparer->trials[OLD_SIDE].side;
    char *name = text_format("%zu", side + 1);
    struct error *error = stand_ins_init(scratch, name, &trial->stand_ins);
    free(name);
    TRY(error);
    TRY(stand_ins_suit_command(&trial->stand_ins, comparer->experiment->workload.command,
                               side == OLD_SIDE ? comparer->listener->warn : NULL));
    for (size_t i = 0; i < originals->files.count; i++)
        TRY(stand_ins_add(&trial->stand_ins, &originals->files.items[i], trial->side->files.items[i].file));
    return NULL;
}

/* Returns a descriptor that becomes readable when one of the stand-ins is opened; or -1 if they cannot be watched. */
static int watch_for_use(const struct stand_ins *stand_ins)
{
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    vector_for_each (file, &stand_ins->files) {
        if (watcher >= 0 && inotify_add_watch(watcher, file->replacement, IN_OPEN) < 0) {
            close(watcher);
            watcher = -1;
        }
    }
    return watcher;
}

static struct error *never_used(const struct comparer *comparer)
{
    const struct side *originals = comparer->trials[OLD_SIDE].side;
    const char *command = comparer->experiment->workload.command[0];
    if (originals->files.count == 1)
        return error_create("%s: the command `%s` never ran it; give a command that starts or loads this very file",
                            originals->files.items[0].path, command);
    return error_create("%s: the command `%s` never ran any of its files; give a command that starts or loads one, "
                        "such as %s",
                        comparer->trials[1].side->name, command, originals->files.items[0].path);
}

/* The first run also warms the caches, and shows whether the command uses the files at all. */
static struct error *run_first(struct comparer *comparer)
{
    const struct stand_ins *stand_ins = &comparer->trials[OLD_SIDE].stand_ins;
    int watcher = watch_for_use(stand_ins);
    struct error *error = runner_capture_input(&comparer->runner, stand_ins, comparer->listener->warn);
    struct inotify_event event;
    if (!error && watcher >= 0 && read(watcher, &event, sizeof event) < 0)
        error = never_used(comparer);
    if (watcher >= 0)
        close(watcher);
    return error;
}

static void warn_of_weak_comparison(const struct comparer *comparer)
{
    const struct experiment *experiment = comparer->experiment;
    const struct run_result *reference = &comparer->reference;
    for (size_t i = 1; i < reference->digests.count; i++)
        if (!reference->digests.items[i])
            comparer->listener->warn("%s: the command did not write it", experiment->output_files.items[i - 1]);
    if (!reference->has_output && experiment_compares_output(experiment))
        comparer->listener->warn("there was no output to compare; name the command's files with --output-file");
    if (reference->outcome.status)
        comparer->listener->warn(
            "the command fails with status %d; its messages are hidden, so run it alone to see them",
            reference->outcome.status);
}

static struct error *run_reference(struct comparer *comparer)
{
    const uint64_t start = monotonic_nanoseconds();
    TRY(runner_run(&comparer->runner, &comparer->trials[OLD_SIDE].stand_ins, false, &comparer->reference));
    comparer->reference_seconds = (double)(monotonic_nanoseconds() - start) / NANOSECONDS;
    warn_of_weak_comparison(comparer);
    return runner_read_metric(&comparer->runner, &comparer->reference);
}

static bool output_differs(const struct comparer *comparer, const struct run_result *seen)
{
    return experiment_compares_output(comparer->experiment) &&
           seen->digests.items[0] != comparer->reference.digests.items[0];
}

/* An output may vary only now and then, as one with the time of day does. So the old side gets a few more runs. */
static struct error *ignore_output_if_it_varies(struct comparer *comparer)
{
    for (size_t run = 0; run < STEADY_RUNS && experiment_compares_output(comparer->experiment); run++) {
        struct run_result seen;
        struct error *error = runner_run(&comparer->runner, &comparer->trials[OLD_SIDE].stand_ins, false, &seen);
        comparer->experiment->ignores_output = !error && output_differs(comparer, &seen);
        vector_deinit(&seen.digests);
        TRY(error);
    }
    return NULL;
}

static char *find_difference(const struct comparer *comparer, const struct run_result *seen)
{
    const struct experiment *experiment = comparer->experiment;
    const struct run_result *reference = &comparer->reference;
    if (seen->outcome.status != reference->outcome.status)
        return text_format("the exit status (%d and %d)", reference->outcome.status, seen->outcome.status);
    if (seen->outcome.load_status != reference->outcome.load_status)
        return text_format("the load's exit status (%d and %d)", reference->outcome.load_status,
                           seen->outcome.load_status);
    if (output_differs(comparer, seen))
        return text_copy(experiment->workload.load ? "the load's standard output" : "standard output");
    for (size_t i = 1; i < seen->digests.count; i++)
        if (seen->digests.items[i] != reference->digests.items[i])
            return text_copy(experiment->output_files.items[i - 1]);
    return NULL;
}

/* If the old side differs from itself, no candidate can be said to equal it. */
static void note_difference(struct comparer *comparer, size_t side, const char *what)
{
    const struct side *originals = comparer->trials[OLD_SIDE].side;
    for (size_t candidate = 0; candidate < comparer->count; candidate++) {
        char **difference = &comparer->trials[candidate].difference;
        if (!*difference && side == OLD_SIDE)
            *difference = text_format("%s differs between two runs of %s itself", what, originals->name);
        else if (!*difference && side == candidate)
            *difference =
                text_format("%s differs between the two %s", what, originals->files.count == 1 ? "files" : "sides");
    }
}

/* A run that differs may well have printed no metric, so it is given the reference's. */
static struct error *take_run(struct comparer *comparer, size_t side, struct run_result *seen)
{
    if (comparer->is_tuning && output_differs(comparer, seen)) {
        comparer->experiment->ignores_output = side == OLD_SIDE;
        TRY(ignore_output_if_it_varies(comparer));
    }
    char *difference = find_difference(comparer, seen);
    if (difference) {
        note_difference(comparer, side, difference);
        seen->measures[MEASURE_METRIC] = comparer->reference.measures[MEASURE_METRIC];
        free(difference);
    } else {
        TRY(runner_read_metric(&comparer->runner, seen));
    }
    for (size_t measure = 0; measure < MEASURES; measure++)
        vector_push(&comparer->trials[side].values[measure], seen->measures[measure]);
    return NULL;
}

static struct error *run_side(struct comparer *comparer, size_t side)
{
    struct run_result seen;
    struct error *error = runner_run(&comparer->runner, &comparer->trials[side].stand_ins, side != OLD_SIDE, &seen);
    if (!error)
        error = take_run(comparer, side, &seen);
    vector_deinit(&seen.digests);
    if (side == OLD_SIDE || !error)
        return error;
    if (!comparer->is_tuning)
        return error_about(comparer->trials[side].side->name, error);
    comparer->trials[side].difference = text_copy(error->message);
    error_destroy(error);
    return NULL;
}

/* Where a file's pages happen to lie in memory is worth a few percent, so each round gets new ones. */
static struct error *rewrite_stand_ins(struct trial *trial)
{
    for (size_t i = 0; i < trial->side->files.count; i++)
        TRY(stand_in_write(&trial->stand_ins, &trial->stand_ins.files.items[i], trial->side->files.items[i].file));
    return NULL;
}

static struct error *run_sides(struct comparer *comparer, const index_vector *sides, size_t first)
{
    for (size_t turn = 0; turn < sides->count; turn++) {
        const size_t side = sides->items[(first + turn) % sides->count];
        if (side == OLD_SIDE || !comparer->trials[side].difference)
            TRY(run_side(comparer, side));
    }
    return NULL;
}

/* The runs of one round share their stand-ins, so they are not independent, and count as one. */
static void merge_repeats(struct trial *trial, size_t round)
{
    for (size_t measure = 0; measure < MEASURES && trial->values[measure].count > round + 1; measure++) {
        double *repeats = &trial->values[measure].items[round];
        *repeats = estimate_ratio(repeats, trial->values[measure].count - round).value;
        trial->values[measure].count = round + 1;
    }
}

/* The order of writing turns more slowly than that of running, so that every combination of the two occurs. Writing
 * large files can take far longer than a short command does; tuning then spends as much time on running. */
static struct error *run_round(struct comparer *comparer, const index_vector *sides, size_t round)
{
    const uint64_t start = monotonic_nanoseconds();
    for (size_t turn = 0; turn < sides->count; turn++)
        TRY(rewrite_stand_ins(&comparer->trials[sides->items[(round / sides->count + turn) % sides->count]]));
    const uint64_t repeats_end = start + 2 * (monotonic_nanoseconds() - start);
    size_t repeats = 0;
    do
        TRY(run_sides(comparer, sides, round + repeats));
    while (comparer->is_tuning && ++repeats < MOST_REPEATS && monotonic_nanoseconds() < repeats_end);
    vector_for_each (side, sides)
        merge_repeats(&comparer->trials[*side], round);
    return NULL;
}

static bool is_running(const struct trial *trial)
{
    return !trial->difference && !trial->is_retired;
}

struct error *comparer_run_round(struct comparer *comparer)
{
    index_vector sides = {0};
    for (uint32_t side = 0; side < comparer->count; side++)
        if (side == OLD_SIDE || is_running(&comparer->trials[side]))
            vector_push(&sides, side);
    struct error *error = run_round(comparer, &sides, comparer->rounds++);
    vector_deinit(&sides);
    return error;
}

void comparer_retire(struct comparer *comparer, size_t side)
{
    comparer->trials[side].is_retired = true;
}

const struct outcome *comparer_reference(const struct comparer *comparer)
{
    return &comparer->reference.outcome;
}

const char *comparer_difference(const struct comparer *comparer, size_t side)
{
    return comparer->trials[side].difference;
}

bool comparer_compares_output(const struct comparer *comparer)
{
    return experiment_compares_output(comparer->experiment);
}

ratio_vector comparer_ratios(const struct comparer *comparer, size_t side, size_t other, enum measure measure)
{
    const bool is_higher_better = measure == MEASURE_METRIC && !comparer->experiment->metric->is_lower_better;
    const __auto_type new = &comparer->trials[side].values[measure];
    const __auto_type old = &comparer->trials[other].values[measure];
    ratio_vector ratios = {0};
    for (size_t i = 0; i < new->count &&i < old->count; i++)
        vector_push(&ratios, is_higher_better ? new->items[i] / old->items[i] : old->items[i] / new->items[i]);
    return ratios;
}

static size_t usual_rounds(const struct comparer *comparer)
{
    double round_seconds = (double)comparer->count * comparer->reference_seconds;
    if (round_seconds * USUAL_PAIRS > LONGEST_SECONDS)
        return (size_t)fmax(FEWEST_RATIOS_FOR_INTERVAL, LONGEST_SECONDS / round_seconds);
    return (size_t)fmin(MOST_PAIRS, fmax(USUAL_PAIRS, SHORTEST_SECONDS / round_seconds));
}

static const struct trial *first_running_candidate(const struct comparer *comparer)
{
    for (size_t side = OLD_SIDE + 1; side < comparer->count; side++)
        if (is_running(&comparer->trials[side]))
            return &comparer->trials[side];
    return NULL;
}

static struct error *run_rounds(struct comparer *comparer, size_t rounds)
{
    for (const struct trial *trial; comparer->rounds < rounds && (trial = first_running_candidate(comparer));) {
        comparer->listener->progress("comparing with", trial->side->name, comparer->rounds, rounds);
        TRY(comparer_run_round(comparer));
    }
    return NULL;
}

static struct estimate estimate_gain(const struct comparer *comparer, size_t side, enum measure measure)
{
    ratio_vector ratios = comparer_ratios(comparer, side, OLD_SIDE, measure);
    const struct estimate estimate = estimate_ratio(ratios.items, ratios.count);
    vector_deinit(&ratios);
    return estimate;
}

static struct side_result summarize(const struct comparer *comparer, size_t side)
{
    const struct trial *trial = &comparer->trials[side];
    struct side_result result = {
        .difference = trial->difference ? text_copy(trial->difference) : NULL,
        .pairs = trial->values[MEASURE_SECONDS].count,
        .speedup = estimate_gain(comparer, side, comparer->experiment->metric ? MEASURE_METRIC : MEASURE_SECONDS),
        .cpu_speedup = estimate_gain(comparer, side, MEASURE_CPU_SECONDS),
    };
    for (size_t measure = 0; measure < MEASURES; measure++)
        result.typical[measure] = estimate_ratio(trial->values[measure].items, result.pairs).value;
    return result;
}

static struct error *warm_up(struct comparer *comparer)
{
    for (size_t side = 0; side < comparer->count; side++)
        TRY(add_stand_ins(comparer, side, comparer->scratch));
    if (!comparer->experiment->prepare) /* which may be what makes the command */
        TRY(check_command(comparer->experiment->workload.command[0]));
    comparer->listener->progress("warming up", comparer->trials[OLD_SIDE].side->name, 0, 1);
    TRY(run_first(comparer));
    return run_reference(comparer);
}

struct error *comparer_create(const struct compare_options *options, struct comparer **result)
{
    char *scratch;
    *result = NULL;
    TRY(scratch_create_folder(NULL, &scratch));
    const size_t count = options->lineup->sides.count;
    struct comparer *comparer = allocate(1, sizeof *comparer);
    *comparer = (struct comparer){allocate(1, sizeof *comparer->experiment),
                                  options->listener ? options->listener : &quiet_listener,
                                  allocate(count, sizeof *comparer->trials),
                                  count,
                                  .scratch = scratch,
                                  .is_tuning = options->is_tuning};
    *comparer->experiment = options->experiment;
    for (size_t side = 0; side < count; side++)
        comparer->trials[side].side = &options->lineup->sides.items[side];
    runner_init(scratch, comparer->experiment, &comparer->runner);
    *result = comparer;
    return warm_up(comparer);
}

void comparer_destroy(struct comparer *comparer)
{
    if (!comparer)
        return;
    for (struct trial *trial = comparer->trials; trial < comparer->trials + comparer->count; trial++) {
        stand_ins_deinit(&trial->stand_ins);
        for (size_t measure = 0; measure < MEASURES; measure++)
            vector_deinit(&trial->values[measure]);
        free(trial->difference);
    }
    free(comparer->trials);
    vector_deinit(&comparer->reference.digests);
    runner_deinit(&comparer->runner);
    scratch_remove(comparer->scratch);
    free(comparer->scratch);
    free(comparer->experiment);
    free(comparer);
}

struct error *compare(const struct compare_options *options, struct comparison *comparison)
{
    struct comparer *comparer;
    *comparison = (struct comparison){0};
    struct error *error = comparer_create(options, &comparer);
    if (!error)
        error = run_rounds(comparer, options->pairs ? options->pairs : usual_rounds(comparer));
    for (size_t side = 0; !error && side < comparer->count; side++)
        vector_push(&comparison->sides, summarize(comparer, side));
    comparer_destroy(comparer);
    return error;
}

void comparison_deinit(struct comparison *comparison)
{
    vector_for_each (side, &comparison->sides)
        free(side->difference);
    vector_deinit(&comparison->sides);
}
