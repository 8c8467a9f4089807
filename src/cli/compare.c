/* The command line of `graft compare`: its options, its help, and what it prints. */
#include "jobs/compare/compare.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/workload.h"
#include "report/json.h"
#include "report/names.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

/* Adds the old side's figure under `key`, and the new side's under `other_key`. */
static void add_figures(json_t *object, const char *key, const char *other_key, const struct comparison *comparison,
                        enum measure measure)
{
    const bool is_count = measure == MEASURE_PEAK_BYTES || measure == MEASURE_PAGE_FAULTS;
    for (size_t side = 0; side < 2; side++) {
        const double value = comparison->sides.items[side].typical[measure];
        json_object_set_new(object, side ? other_key : key,
                            is_count ? json_count((uint64_t)round(value)) : json_real(value));
    }
}

static void print_json(const struct compare_options *options, const struct comparison *comparison)
{
    const struct side_result *new = &comparison->sides.items[1];
    const char *mismatch = options->lineup->mismatch;
    json_t *object =
        json_pack("{sb so sb sf sf sf so sb sf sf sf so}", "same_output", !new->difference, "difference",
                  new->difference ? json_text(new->difference) : json_null(), "output_compared",
                  experiment_compares_output(&options->experiment), "speedup", new->speedup.value, "speedup_low",
                  new->speedup.low, "speedup_high", new->speedup.high, "pairs", json_count(new->pairs), "has_interval",
                  new->pairs >= FEWEST_RATIOS_FOR_INTERVAL, "cpu_speedup", new->cpu_speedup.value, "cpu_speedup_low",
                  new->cpu_speedup.low, "cpu_speedup_high", new->cpu_speedup.high, "mismatch",
                  mismatch ? json_text(mismatch) : json_null());
    add_figures(object, "seconds", "other_seconds", comparison, MEASURE_SECONDS);
    add_figures(object, "cpu_seconds", "other_cpu_seconds", comparison, MEASURE_CPU_SECONDS);
    add_figures(object, "peak_bytes", "other_peak_bytes", comparison, MEASURE_PEAK_BYTES);
    add_figures(object, "page_faults", "other_page_faults", comparison, MEASURE_PAGE_FAULTS);
    if (options->experiment.metric)
        add_figures(object, "metric", "other_metric", comparison, MEASURE_METRIC);
    json_print(object);
}

static void print_sentence(const char *opening, const char *text)
{
    char *shown = printable(text);
    printf("%s%s.\n", opening, shown);
    free(shown);
}

static void print_interval(const struct estimate *estimate, size_t pairs)
{
    if (pairs >= FEWEST_RATIOS_FOR_INTERVAL)
        printf("95%% interval %.3f to %.3f; ", estimate->low, estimate->high);
}

static void print_speedup(const struct compare_options *options, const double *old, const struct side_result *new)
{
    const struct experiment *experiment = &options->experiment;
    char *name = printable(options->lineup->sides.items[1].name);
    const char *verdict = experiment_compares_output(experiment) ? "Same output."
                          : experiment->output_files.count       ? "Same output files."
                                                                 : "Output not compared.";
    printf("%s %s is %.3f times as %s (", verdict, name, new->speedup.value,
           experiment->metric ? "good by the metric" : "fast");
    print_interval(&new->speedup, new->pairs);
    printf("%zu pair%s; ", new->pairs, new->pairs == 1 ? "" : "s");
    if (experiment->metric)
        printf("%.7g before, %.7g after).\n", old[MEASURE_METRIC], new->typical[MEASURE_METRIC]);
    else
        printf("%.4f s before, %.4f s after).\n", old[MEASURE_SECONDS], new->typical[MEASURE_SECONDS]);
    free(name);
}

static void print_doubt(const struct side_result *new)
{
    if (new->pairs < FEWEST_RATIOS_FOR_INTERVAL)
        printf("Those are too few pairs to tell a gain from noise; an interval needs --pairs %d or more.\n",
               FEWEST_RATIOS_FOR_INTERVAL);
    else if (new->speedup.low <= 1 && new->speedup.high >= 1)
        puts("That is within the noise; more --pairs or a longer command may tell them apart.");
}

static void print_costs(const struct experiment *experiment, const double *old, const struct side_result *new)
{
    const double mebibyte = 1 << 20;
    printf("By %sCPU time it is %.3f times as fast (", experiment->workload.load ? "the server's " : "",
           new->cpu_speedup.value);
    print_interval(&new->cpu_speedup, new->pairs);
    printf("%.4f s before, %.4f s after).\n", old[MEASURE_CPU_SECONDS], new->typical[MEASURE_CPU_SECONDS]);
    printf("Peak memory: %.1f MiB before, %.1f MiB after. Page faults: %.0f before, %.0f after.\n",
           old[MEASURE_PEAK_BYTES] / mebibyte, new->typical[MEASURE_PEAK_BYTES] / mebibyte, old[MEASURE_PAGE_FAULTS],
           new->typical[MEASURE_PAGE_FAULTS]);
}

static void print_summary(const struct compare_options *options, const struct comparison *comparison)
{
    const double *old = comparison->sides.items[0].typical;
    const struct side_result *new = &comparison->sides.items[1];
    if (new->difference) {
        print_sentence("Different output: ", new->difference);
    } else {
        print_speedup(options, old, new);
        print_doubt(new);
        print_costs(&options->experiment, old, new);
    }
    if (options->lineup->mismatch)
        print_sentence("But note: ", options->lineup->mismatch);
}

static struct error *read_options(struct arguments *arguments, struct compare_options *options)
{
    struct experiment *experiment = &options->experiment;
    *options = (struct compare_options){
        .experiment = {.output_files = arguments->values[OPTION_OUTPUT_FILE],
                       .ignores_output = option_given(arguments, OPTION_IGNORE_OUTPUT)},
        .listener = &terminal_listener,
    };
    TRY(option_count(arguments, OPTION_PAIRS, COMPARE_MAX_PAIRS, &options->pairs));
    TRY(option_only_if(arguments, OPTION_LOWER_IS_BETTER, option_given(arguments, OPTION_METRIC), "--metric"));
    if (option_given(arguments, OPTION_PREPARE))
        TRY(option_word(arguments, OPTION_PREPARE, NULL, &experiment->prepare));
    if (!arguments->command)
        return error_usage("give the command to run after --");
    TRY(option_only_if(arguments, OPTION_READY, option_given(arguments, OPTION_LOAD), "--load"));
    return read_workload(arguments, &experiment->workload);
}

static struct error *open_lineup(const text_vector *operands, struct lineup *lineup)
{
    struct stat status;
    if (operands->count == 2)
        return lineup_of_files(operands->items[0], operands->items[1], &terminal_listener, lineup);
    if (stat(operands->items[0], &status) == 0 && !S_ISDIR(status.st_mode))
        return error_usage("too few arguments: give a bundle's folder, or both FILE and OTHER");
    return lineup_of_bundle(operands->items[0], &terminal_listener, lineup);
}

static struct error *compare_and_print(const struct arguments *arguments, struct compare_options options, int *status)
{
    struct lineup lineup = {0};
    struct comparison comparison = {0};
    options.lineup = &lineup;
    struct error *error = open_lineup(&arguments->operands, &lineup);
    if (!error)
        error = compare(&options, &comparison);
    progress_end();
    if (!error) {
        (option_given(arguments, OPTION_JSON) ? print_json : print_summary)(&options, &comparison);
        *status = comparison.sides.items[1].difference ? EXIT_DIFFERENT : EXIT_DONE;
    }
    comparison_deinit(&comparison);
    lineup_deinit(&lineup);
    return error;
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct compare_options options;
    struct metric metric;
    TRY(read_options(arguments, &options));
    if (option_given(arguments, OPTION_METRIC)) {
        TRY(metric_init(option_text(arguments, OPTION_METRIC, NULL), option_given(arguments, OPTION_LOWER_IS_BETTER),
                        &metric));
        options.experiment.metric = &metric;
    }
    struct error *error = compare_and_print(arguments, options, status);
    if (options.experiment.metric)
        metric_deinit(&metric);
    return error;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "check that a bundle or a file gives the same output, and measure its gain",
    .usage = "graft compare DIR -- COMMAND...\n"
             "       graft compare FILE OTHER -- COMMAND...",
    .description =
        "Runs COMMAND in interleaved pairs: without and with the bundle DIR, or with FILE and with OTHER in its "
        "place.\n"
        "Each run gets the same standard input, and GRAFT_SIDE set to old or new. Exits with 3 if standard output,\n"
        "the exit status or an output file differs.",
    .example = "graft compare fast --output-file a.o -- clang -O2 -c a.c",
    .options = {{OPTION_OUTPUT_FILE, "compare this file too; may be repeated"},
                {OPTION_IGNORE_OUTPUT, "do not compare standard output"},
                {OPTION_PREPARE, "run this before each run, untimed"},
                SERVER_OPTIONS,
                {OPTION_METRIC, "compare the number that the group captures in the output, not the time"},
                {OPTION_LOWER_IS_BETTER, "the metric is a cost, such as a latency"},
                {OPTION_PAIRS, "run N pairs (default 20; more if they are short, fewer if long)"},
                {OPTION_JSON, "print the result as JSON"}},
    .min_operands = 1,
    .max_operands = 2,
    .takes_command = true,
    .run = run,
};
