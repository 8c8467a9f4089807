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
};

/* What is kept for one side while it is measured. */
struct trial {
    const struct side *side;
    struct stand_ins stand_ins;
    VECTOR(double) values[MEASURES]; /* one for each round in which the side ran */
    char *difference;
};

struct comparer {
    const struct experiment *experiment;
    const struct listener *listener;
    struct trial *trials;
    size_t count; /* of sides */
    struct runner runner;
    struct run_result reference; /* a run of the old side, which all later runs must equal */
    double reference_seconds;    /* what that run took in all, with its preparation and a server's start */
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

static char *find_difference(const struct comparer *comparer, const struct run_result *seen)
{
    const struct experiment *experiment = comparer->experiment;
    const struct run_result *reference = &comparer->reference;
    if (seen->outcome.status != reference->outcome.status)
        return text_format("the exit status (%d and %d)", reference->outcome.status, seen->outcome.status);
    if (seen->outcome.load_status != reference->outcome.load_status)
        return text_format("the load's exit status (%d and %d)", reference->outcome.load_status,
                           seen->outcome.load_status);
    if (seen->digests.items[0] != reference->digests.items[0])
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
    for (size_t candidate = 1; candidate < comparer->count; candidate++) {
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
    return side == OLD_SIDE || !error ? error : error_about(comparer->trials[side].side->name, error);
}

/* Where a file's pages happen to lie in memory is worth a few percent, so each round gets new ones. */
static struct error *rewrite_stand_ins(struct trial *trial)
{
    for (size_t i = 0; i < trial->side->files.count; i++)
        TRY(stand_in_write(&trial->stand_ins, &trial->stand_ins.files.items[i], trial->side->files.items[i].file));
    return NULL;
}

/* The order of writing turns more slowly than that of running, so that every combination of the two occurs. */
static struct error *run_round(struct comparer *comparer, const index_vector *sides, size_t round)
{
    for (size_t turn = 0; turn < sides->count; turn++)
        TRY(rewrite_stand_ins(&comparer->trials[sides->items[(round / sides->count + turn) % sides->count]]));
    for (size_t turn = 0; turn < sides->count; turn++)
        TRY(run_side(comparer, sides->items[(round + turn) % sides->count]));
    return NULL;
}

/* Lists the old side and the candidates that have not differed. Returns whether there are any such candidates. */
static bool list_running_sides(const struct comparer *comparer, index_vector *sides)
{
    sides->count = 0;
    for (uint32_t side = 0; side < comparer->count; side++)
        if (!comparer->trials[side].difference)
            vector_push(sides, side);
    return sides->count > 1;
}

static size_t usual_rounds(const struct comparer *comparer)
{
    double round_seconds = (double)comparer->count * comparer->reference_seconds;
    if (round_seconds * USUAL_PAIRS > LONGEST_SECONDS)
        return (size_t)fmax(FEWEST_RATIOS_FOR_INTERVAL, LONGEST_SECONDS / round_seconds);
    return (size_t)fmin(MOST_PAIRS, fmax(USUAL_PAIRS, SHORTEST_SECONDS / round_seconds));
}

static struct error *run_rounds(struct comparer *comparer, size_t rounds)
{
    index_vector sides = {0};
    struct error *error = NULL;
    for (size_t round = 0; !error && round < rounds && list_running_sides(comparer, &sides); round++) {
        comparer->listener->progress("comparing with", comparer->trials[sides.items[1]].side->name, round, rounds);
        error = run_round(comparer, &sides, round);
    }
    vector_deinit(&sides);
    return error;
}

static struct estimate estimate_gain(const struct comparer *comparer, const struct trial *trial, enum measure measure)
{
    const bool is_higher_better = measure == MEASURE_METRIC && !comparer->experiment->metric->is_lower_better;
    const double *old = comparer->trials[OLD_SIDE].values[measure].items;
    const double *new = trial->values[measure].items;
    const size_t pairs = trial->values[measure].count;
    double *ratios = allocate(pairs, sizeof *ratios);
    for (size_t i = 0; i < pairs; i++)
        ratios[i] = is_higher_better ? new[i] / old[i] : old[i] / new[i];
    const struct estimate estimate = estimate_ratio(ratios, pairs);
    free(ratios);
    return estimate;
}

static struct side_result summarize(const struct comparer *comparer, const struct trial *trial)
{
    struct side_result result = {
        .difference = trial->difference ? text_copy(trial->difference) : NULL,
        .pairs = trial->values[MEASURE_SECONDS].count,
        .speedup = estimate_gain(comparer, trial, comparer->experiment->metric ? MEASURE_METRIC : MEASURE_SECONDS),
        .cpu_speedup = estimate_gain(comparer, trial, MEASURE_CPU_SECONDS),
    };
    for (size_t measure = 0; measure < MEASURES; measure++)
        result.typical[measure] = estimate_ratio(trial->values[measure].items, result.pairs).value;
    return result;
}

static struct error *run(struct comparer *comparer, const char *scratch, size_t pairs, struct comparison *comparison)
{
    for (size_t side = 0; side < comparer->count; side++)
        TRY(add_stand_ins(comparer, side, scratch));
    if (!comparer->experiment->prepare) /* which may be what makes the command */
        TRY(check_command(comparer->experiment->workload.command[0]));
    comparer->listener->progress("warming up", comparer->trials[OLD_SIDE].side->name, 0, 1);
    TRY(run_first(comparer));
    TRY(run_reference(comparer));
    TRY(run_rounds(comparer, pairs ? pairs : usual_rounds(comparer)));
    for (size_t side = 0; side < comparer->count; side++)
        vector_push(&comparison->sides, summarize(comparer, &comparer->trials[side]));
    return NULL;
}

static void ignore_progress(const char *activity, const char *subject, size_t done, size_t total)
{
    (void)activity, (void)subject, (void)done, (void)total;
}

static void ignore_warning(const char *format, ...)
{
    (void)format;
}

static void comparer_init(const struct compare_options *options, const char *scratch, struct comparer *comparer)
{
    static const struct listener quiet_listener = {ignore_progress, ignore_warning};
    const size_t count = options->lineup->sides.count;
    *comparer = (struct comparer){&options->experiment, options->listener ? options->listener : &quiet_listener,
                                  allocate(count, sizeof *comparer->trials), count};
    for (size_t side = 0; side < count; side++)
        comparer->trials[side].side = &options->lineup->sides.items[side];
    runner_init(scratch, &options->experiment, &comparer->runner);
}

static void comparer_deinit(struct comparer *comparer)
{
    for (struct trial *trial = comparer->trials; trial < comparer->trials + comparer->count; trial++) {
        stand_ins_deinit(&trial->stand_ins);
        for (size_t measure = 0; measure < MEASURES; measure++)
            vector_deinit(&trial->values[measure]);
        free(trial->difference);
    }
    free(comparer->trials);
    vector_deinit(&comparer->reference.digests);
    runner_deinit(&comparer->runner);
}

struct error *compare(const struct compare_options *options, struct comparison *comparison)
{
    *comparison = (struct comparison){0};
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    struct comparer comparer;
    comparer_init(options, scratch, &comparer);
    struct error *error = run(&comparer, scratch, options->pairs, comparison);
    comparer_deinit(&comparer);
    scratch_remove(scratch);
    free(scratch);
    return error;
}

void comparison_deinit(struct comparison *comparison)
{
    vector_for_each (side, &comparison->sides)
        free(side->difference);
    vector_deinit(&comparison->sides);
}
