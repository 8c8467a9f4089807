/* Runs and times the pairs. Both files get a stand-in, written in the same manner, since how a file was written decides
 * how the page cache maps it. Each side goes first in turn, so that drift and warm caches favour neither. */
#include "jobs/compare/compare.h"

#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "jobs/compare/runner.h"
#include "jobs/files/input.h"
#include "process/launch/loaded_files.h"

#include <math.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    FEWEST_PAIRS = 6,
    USUAL_PAIRS = 20,
    MOST_PAIRS = 200,
    SHORTEST_SECONDS = 2,
    LONGEST_SECONDS = 120,
};

struct comparer {
    const struct compare_options *options;
    struct comparison *result;
    struct image images[2];
    struct stand_ins stand_ins[2];
    struct runner runner;
    struct run_result reference;
    VECTOR(double) seconds[2];
    VECTOR(double) ratios;
};

static struct error *prepare_sides(struct comparer *comparer, const char *scratch)
{
    for (size_t side = 0; side < 2; side++) {
        TRY(open_named_file(comparer->options->files[side], &comparer->images[side]));
        TRY(stand_ins_init(scratch, side ? "2" : "1", &comparer->stand_ins[side]));
        TRY(stand_ins_suit_command(&comparer->stand_ins[side], comparer->options->command,
                                   side ? NULL : comparer->options->listener->warn));
        TRY(stand_ins_add(&comparer->stand_ins[side], &comparer->images[0], comparer->images[side].file));
    }
    return NULL;
}

/* The first run also warms the caches, and shows whether the command uses the file at all. */
static struct error *run_first(struct comparer *comparer)
{
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    bool is_watching =
        watcher >= 0 && inotify_add_watch(watcher, comparer->stand_ins[0].files.items[0].replacement, IN_OPEN) >= 0;
    struct error *error = runner_capture_input(&comparer->runner, &comparer->stand_ins[0]);
    struct inotify_event event;
    if (!error && is_watching && read(watcher, &event, sizeof event) < 0)
        error = error_create("%s: the command `%s` never ran it; give a command that starts or loads this very file",
                             comparer->images[0].path, comparer->options->command[0]);
    if (watcher >= 0)
        close(watcher);
    return error;
}

static char *find_difference(const struct comparer *comparer, const struct run_result *seen)
{
    const struct run_result *reference = &comparer->reference;
    if (seen->outcome.status != reference->outcome.status)
        return text_format("the exit status (%d and %d)", reference->outcome.status, seen->outcome.status);
    for (size_t i = 0; i < seen->digests.count; i++)
        if (seen->digests.items[i] != reference->digests.items[i])
            return text_copy(i ? comparer->options->output_files->items[i - 1] : "standard output");
    return NULL;
}

/* Where a file's pages happen to lie in memory is worth a few percent, so each pair gets new ones. */
static struct error *rewrite_stand_ins(struct comparer *comparer, size_t first)
{
    for (size_t turn = 0; turn < 2; turn++) {
        size_t side = (first + turn) % 2;
        struct stand_ins *stand_ins = &comparer->stand_ins[side];
        TRY(stand_in_write(stand_ins, stand_ins->files.items, comparer->images[side].file));
    }
    return NULL;
}

static struct error *run_side(struct comparer *comparer, size_t side, double *seconds)
{
    struct run_result seen;
    struct error *error = runner_run(&comparer->runner, &comparer->stand_ins[side], &seen);
    char *difference = error || comparer->result->difference ? NULL : find_difference(comparer, &seen);
    if (difference && side)
        comparer->result->difference = text_format("%s differs between the two files", difference);
    else if (difference)
        comparer->result->difference =
            text_format("%s differs between two runs of %s itself", difference, comparer->images[0].path);
    *seconds = seen.outcome.seconds;
    free(difference);
    vector_deinit(&seen.digests);
    return error;
}

static void warn_of_weak_comparison(const struct comparer *comparer)
{
    const struct compare_options *options = comparer->options;
    const struct run_result *reference = &comparer->reference;
    for (size_t i = 1; i < reference->digests.count; i++)
        if (!reference->digests.items[i])
            options->listener->warn("%s: the command did not write it", options->output_files->items[i - 1]);
    if (!reference->has_output)
        options->listener->warn("there was no output to compare; name the command's files with --output-file");
    if (reference->outcome.status)
        options->listener->warn(
            "the command fails with status %d; its messages are hidden, so run it alone to see them",
            reference->outcome.status);
}

static size_t pairs_for(const struct comparer *comparer)
{
    double pair_seconds = 2 * comparer->reference.outcome.seconds;
    if (comparer->options->pairs)
        return comparer->options->pairs;
    if (pair_seconds * USUAL_PAIRS > LONGEST_SECONDS)
        return (size_t)fmax(FEWEST_PAIRS, LONGEST_SECONDS / pair_seconds);
    return (size_t)fmin(MOST_PAIRS, fmax(USUAL_PAIRS, SHORTEST_SECONDS / pair_seconds));
}

static struct error *run_pairs(struct comparer *comparer)
{
    size_t pairs = pairs_for(comparer);
    for (size_t pair = 0; pair < pairs && !comparer->result->difference; pair++) {
        double seconds[2];
        comparer->options->listener->progress("comparing with", comparer->options->files[1], pair, pairs);
        TRY(rewrite_stand_ins(comparer, pair / 2));
        for (size_t turn = 0; turn < 2; turn++) {
            size_t side = (pair + turn) % 2;
            TRY(run_side(comparer, side, &seconds[side]));
            vector_push(&comparer->seconds[side], seconds[side]);
        }
        vector_push(&comparer->ratios, seconds[0] / seconds[1]);
    }
    return NULL;
}

static struct error *run(struct comparer *comparer, const char *scratch)
{
    TRY(prepare_sides(comparer, scratch));
    TRY(check_command(comparer->options->command[0]));
    comparer->options->listener->progress("warming up", comparer->options->files[0], 0, 1);
    TRY(run_first(comparer));
    TRY(runner_run(&comparer->runner, &comparer->stand_ins[0], &comparer->reference));
    warn_of_weak_comparison(comparer);
    TRY(run_pairs(comparer));

    struct comparison *result = comparer->result;
    result->pairs = comparer->ratios.count;
    result->speedup = estimate_ratio(comparer->ratios.items, result->pairs);
    for (size_t side = 0; side < 2; side++)
        result->seconds[side] = estimate_ratio(comparer->seconds[side].items, result->pairs).value;
    return NULL;
}

struct error *compare(const struct compare_options *options, struct comparison *comparison)
{
    *comparison = (struct comparison){0};
    char *scratch;
    TRY(scratch_create_folder(NULL, &scratch));
    struct comparer comparer = {.options = options, .result = comparison};
    runner_init(scratch, options->command, options->output_files, &comparer.runner);
    struct error *error = run(&comparer, scratch);
    for (size_t side = 0; side < 2; side++) {
        stand_ins_deinit(&comparer.stand_ins[side]);
        image_close(&comparer.images[side]);
        vector_deinit(&comparer.seconds[side]);
    }
    vector_deinit(&comparer.ratios);
    vector_deinit(&comparer.reference.digests);
    runner_deinit(&comparer.runner);
    scratch_remove(scratch);
    free(scratch);
    return error;
}
