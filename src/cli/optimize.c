/* The command line of `graft optimize`: its options and its help. With a FILE it makes one file, and without a
 * bundle. */
#include "base/numbers.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/optimize_summary.h"
#include "cli/workload.h"
#include "jobs/application/application.h"
#include "jobs/optimize/kept_options.h"
#include "jobs/tune/tune_file.h"

#include <stdio.h>
#include <unistd.h>

static struct error *unknown_pass(const char *name)
{
    byte_buffer names = {0};
    for (size_t i = 0; i < PASS_COUNT; i++)
        buffer_print(&names, "%s%s", i ? ", " : "", layout_passes[i].name);
    struct error *error =
        error_usage("--disable-pass '%s': choose from %.*s", name, (int)names.count, (const char *)names.items);
    vector_deinit(&names);
    return error;
}

static struct error *read_disabled_passes(const struct arguments *arguments, struct layout_options *layout)
{
    vector_for_each (name, &arguments->values[OPTION_DISABLE_PASS])
        if (!layout_disable_pass(layout, *name))
            return unknown_pass(*name);
    return option_only_if(arguments, OPTION_DISABLE_PASS, !option_given(arguments, OPTION_SHUFFLE),
                          "a profile, not with --shuffle");
}

/* Checks the options that go with only one of the two forms. */
static struct error *check_form(const struct arguments *arguments, const struct optimize_options *options)
{
    bool has_profile = options->training.workload.command || options->profiles->count;
    TRY(option_only_if(arguments, OPTION_IN, !options->input, "a bundle, not with FILE"));
    TRY(option_only_if(arguments, OPTION_SHUFFLE, options->input, "a FILE"));
    TRY(option_only_if(arguments, OPTION_SAVE_PROFILE, options->input, "a FILE; a bundle keeps its profiles itself"));
    TRY(option_only_if(arguments, OPTION_SAVE_PROFILE, !options->settings.shuffles, "a profile, not with --shuffle"));
    TRY(option_only_if(arguments, OPTION_CODE_BUDGET, !options->settings.shuffles, "a profile, not with --shuffle"));
    TRY(option_only_if(arguments, OPTION_ALLOW_STALE, options->profiles->count, "--profile"));
    if (has_profile && options->settings.shuffles)
        return error_usage("--shuffle takes no profile and no command");
    if (!has_profile && !options->settings.shuffles)
        return error_usage("give a training command after --, or a profile with --profile");
    return NULL;
}

static struct error *read_options(struct arguments *arguments, struct optimize_options *options)
{
    *options = (struct optimize_options){
        .input = arguments->operands.count ? arguments->operands.items[0] : NULL,
        .training = {.selection = &arguments->selection,
                     .listener = &terminal_listener,
                     .output = option_given(arguments, OPTION_JSON) ? STDERR_FILENO : STDOUT_FILENO},
        .profiles = &arguments->values[OPTION_PROFILE],
        .allows_stale = option_given(arguments, OPTION_ALLOW_STALE),
        .settings = {.selection = &arguments->selection,
                     .max_functions = UINT64_MAX,
                     .shuffles = option_given(arguments, OPTION_SHUFFLE),
                     .has_huge_pages = option_given(arguments, OPTION_HUGE_PAGES),
                     .has_huge_heap = option_given(arguments, OPTION_HUGE_HEAP)},
    };
    TRY(option_word(arguments, OPTION_OUTPUT, NULL, &options->output));
    TRY(read_workload(arguments, &options->training.workload));
    TRY(option_number(arguments, OPTION_SHUFFLE, &options->settings.seed));
    TRY(option_number(arguments, OPTION_MAX_FUNCTIONS, &options->settings.max_functions));
    TRY(read_disabled_passes(arguments, &options->settings.layout));
    if (option_given(arguments, OPTION_CODE_BUDGET))
        TRY(read_code_budget(option_text(arguments, OPTION_CODE_BUDGET, ""), &options->settings.layout));
    if (option_given(arguments, OPTION_SAVE_PROFILE))
        TRY(option_word(arguments, OPTION_SAVE_PROFILE, NULL, &options->saved_profile));
    return check_form(arguments, options);
}

/* Reads the options of --tune, but for the metric. */
static struct error *read_tuning(const struct arguments *arguments, struct optimize_options *options,
                                 struct tune_options *tune)
{
    static const enum option_id only_for_tuning[] = {OPTION_METRIC, OPTION_IGNORE_OUTPUT, OPTION_PREPARE, OPTION_PAIRS};
    const bool tunes = option_given(arguments, OPTION_TUNE);
    const bool has_metric = option_given(arguments, OPTION_METRIC);
    *tune = (struct tune_options){.ignores_output = option_given(arguments, OPTION_IGNORE_OUTPUT)};
    options->tune = tunes ? tune : NULL;
    for (size_t i = 0; i < COUNT_OF(only_for_tuning); i++)
        TRY(option_only_if(arguments, only_for_tuning[i], tunes, "--tune"));
    TRY(option_only_if(arguments, OPTION_TUNE, arguments->command, "a command after --, on which to measure"));
    TRY(option_only_if(arguments, OPTION_LOWER_IS_BETTER, has_metric, "--metric"));
    if (tunes && options->training.workload.duration && !has_metric)
        return error_usage(
            "--tune cannot time a run of a fixed --duration; give a --load that ends by itself, or a --metric");
    if (option_given(arguments, OPTION_PREPARE))
        TRY(option_word(arguments, OPTION_PREPARE, NULL, &options->prepare));
    TRY(option_count(arguments, OPTION_PAIRS, COMPARE_MAX_PAIRS, &tune->most_pairs));
    if (tune->most_pairs && tune->most_pairs < FEWEST_RATIOS_FOR_INTERVAL)
        return error_usage("--tune needs --pairs %d or more, to tell a gain from noise", FEWEST_RATIOS_FOR_INTERVAL);
    return NULL;
}

static struct error *make_file(const struct optimize_options *options, bool is_json)
{
    struct optimize_result result;
    struct tuning tuning = {0};
    struct error *error = options->tune ? tune_file(options, &result, &tuning) : optimize(options, &result);
    progress_end();
    if (!error)
        (is_json ? print_file_json : print_file_summary)(options, &result, &tuning);
    tuning_deinit(&tuning);
    optimize_result_deinit(&result);
    return error;
}

static struct error *make_bundle(const struct optimize_options *options, const text_vector *names, bool is_json)
{
    struct application_files files;
    struct error *error = optimize_application(options, names, &files);
    progress_end();
    if (!error)
        (is_json ? print_bundle_json : print_bundle_summary)(&files);
    fflush(stdout);
    if (!error && !files.optimized_count)
        error = error_create("%s: was not written, since no file is worth optimizing; train on work that keeps the CPU "
                             "busy, or name a file with --in",
                             options->output);
    application_files_deinit(&files);
    return error;
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct optimize_options options;
    struct tune_options tune;
    struct metric metric;
    bool is_json = option_given(arguments, OPTION_JSON);
    TRY(read_options(arguments, &options));
    TRY(read_tuning(arguments, &options, &tune));
    if (option_given(arguments, OPTION_METRIC)) {
        TRY(metric_init(option_text(arguments, OPTION_METRIC, NULL), option_given(arguments, OPTION_LOWER_IS_BETTER),
                        &metric));
        tune.metric = &metric;
    }
    *status = EXIT_DONE;
    struct error *error =
        options.input ? make_file(&options, is_json) : make_bundle(&options, &arguments->values[OPTION_IN], is_json);
    if (tune.metric)
        metric_deinit(&metric);
    return error;
}

const struct command optimize_command = {
    .name = "optimize",
    .summary = "make an application, or one file, faster, from a training run",
    .usage = "graft optimize -o DIR [--in FILE]... -- COMMAND...\n"
             "       graft optimize -o DIR --profile PROFILE\n"
             "       graft optimize FILE -o OUT -- COMMAND...\n"
             "       graft optimize FILE -o OUT --profile PROFILE",
    .description =
        "Finds the files in which COMMAND spends its time, lays their hot code out anew, and writes them as the\n"
        "bundle DIR, for `graft run` and `graft install`. COMMAND may run twice, unless --in names the files.\n"
        "With a FILE (a path, a name on PATH or a soname), writes only that file, as OUT. COMMAND may be FILE\n"
        "itself, or start or load it. Ctrl-C or SIGTERM ends the training and keeps its counts.\n"
        "With --tune, COMMAND then runs many more times, to measure which optional settings pay.",
    .example = "graft optimize -o fast -- make -j2 CC=clang",
    .options = {{OPTION_OUTPUT, "the bundle, or with FILE the file, to write"},
                {OPTION_IN, "put this file in the bundle, and look for no others; may be repeated"},
                WORKLOAD_OPTIONS,
                {OPTION_PROFILE, "use this: counts, samples, a saved profile, perf.data or .fdata; may be repeated"},
                {OPTION_SAVE_PROFILE, "with FILE: keep the profile as one small file, which --profile reads"},
                {OPTION_ALLOW_STALE, "take a saved profile of another build, and match it to this one"},
                {OPTION_HUGE_PAGES, "have the output put its hot code on huge pages when it starts"},
                {OPTION_HUGE_HEAP, "have the output ask for huge pages for its heap, once that is large"},
                {OPTION_CODE_BUDGET, "scale how much code the passes may add (default 100)"},
                {OPTION_TUNE, "try the optional settings on COMMAND, and keep those that measurably pay"},
                {OPTION_PREPARE, "with --tune: run this before each run, untimed"},
                {OPTION_IGNORE_OUTPUT, "with --tune: do not compare standard output"},
                {OPTION_METRIC, "with --tune: go by the number that the group captures in the output"},
                {OPTION_LOWER_IS_BETTER, "the metric is a cost, such as a latency"},
                {OPTION_PAIRS, "with --tune: measure each setting at most N times (default 200)"},
                {OPTION_SHUFFLE, "no profile: move everything, in random order, as a test"},
                {OPTION_MAX_FUNCTIONS, "move only the N hottest functions, for bisecting"},
                {OPTION_DISABLE_PASS, "leave this pass out, for tests and bisecting; may be repeated"},
                {OPTION_JSON, "print the summary as JSON; COMMAND's output goes to standard error"}},
    .max_operands = 1,
    .takes_selection = true,
    .takes_command = true,
    .run = run,
};
