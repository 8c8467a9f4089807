/* The command line of `graft optimize`: its options, its help, and what it prints. */
#include "jobs/optimize/optimize.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/shell.h"
#include "report/json.h"
#include "report/names.h"

#include <stdio.h>
#include <unistd.h>

/* In taken branches per 1,000 instructions. A smaller drop does not outweigh the jumps from the old entries. */
#define WORTHWHILE_DROP 5.0

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static double per_thousand(const struct forecast *forecast, uint64_t count)
{
    return 1000 * share(count, forecast->instructions);
}

static bool expects_gain(const struct forecast *forecast)
{
    return per_thousand(forecast, forecast->taken_before) - per_thousand(forecast, forecast->taken_after) >=
           WORTHWHILE_DROP;
}

static void print_json(const struct optimize_options *options, const struct optimize_summary *summary)
{
    const struct forecast *forecast = &summary->forecast;
    json_t *object =
        json_pack("{so so so so so sf so so sb}", "functions", json_count(summary->functions), "functions_moved",
                  json_count(summary->functions_moved), "bytes_with_fdes", json_count(summary->bytes_with_fdes),
                  "bytes_moved", json_count(summary->bytes_moved), "instructions", json_count(forecast->instructions),
                  "hot_share_moved", share(forecast->instructions_in_new_code, forecast->instructions),
                  "taken_branches_before", json_count(forecast->taken_before), "taken_branches_after",
                  json_count(forecast->taken_after), "gain_expected", expects_gain(forecast));
    if (options->allows_stale)
        json_object_set_new(object, "matched_share", json_real(summary->matched_share));
    json_print(object);
}

/* An operand that starts with a dash would be taken for an option. */
static void print_file_operand(const char *path)
{
    char *operand = text_format("%s%s", path[0] == '-' ? "./" : "", path);
    print_shell_word(operand);
    free(operand);
}

static void print_how_to_measure(const struct optimize_options *options)
{
    fputs("Measure the gain, best on another input than the training input:\n  graft compare", stdout);
    print_file_operand(options->input);
    print_file_operand(options->output);
    fputs(options->training.workload.command ? " --" : " -- COMMAND...", stdout);
    for (char *const *word = options->training.workload.command; word && *word; word++)
        print_shell_word(*word);
    putchar('\n');
}

static void print_summary(const struct optimize_options *options, const struct optimize_summary *summary)
{
    const struct forecast *forecast = &summary->forecast;
    char *output = printable(options->output);
    printf("Wrote %s: %zu of %zu functions %s.\n", output, summary->functions_moved, summary->functions,
           options->settings.shuffles ? "shuffled" : "moved");
    free(output);
    if (options->settings.shuffles)
        return;
    if (summary->matched_share < 1)
        printf("The profile is of another build; %.1f%% of it was matched to this one.\n",
               100 * summary->matched_share);
    printf("%.2f%% of the profile's instructions now run in new code.\n",
           100 * share(forecast->instructions_in_new_code, forecast->instructions));
    printf("Taken branches per 1,000 instructions: %.1f before, %.1f after.\n",
           per_thousand(forecast, forecast->taken_before), per_thousand(forecast, forecast->taken_after));
    if (expects_gain(forecast))
        print_how_to_measure(options);
    else
        puts("Expect no gain: the new layout saves too few taken branches on this profile.");
}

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

static struct error *read_options(struct arguments *arguments, struct optimize_options *options)
{
    bool is_json = option_given(arguments, OPTION_JSON);
    *options = (struct optimize_options){
        .input = arguments->operands.items[0],
        .training = {{arguments->command},
                     &arguments->selection,
                     &terminal_listener,
                     is_json ? STDERR_FILENO : STDOUT_FILENO},
        .profiles = &arguments->values[OPTION_PROFILE],
        .allows_stale = option_given(arguments, OPTION_ALLOW_STALE),
        .settings = {.selection = &arguments->selection,
                     .max_functions = UINT64_MAX,
                     .shuffles = option_given(arguments, OPTION_SHUFFLE),
                     .has_huge_pages = option_given(arguments, OPTION_HUGE_PAGES)},
    };
    TRY(option_word(arguments, OPTION_OUTPUT, NULL, &options->output));
    TRY(option_number(arguments, OPTION_SHUFFLE, &options->settings.seed));
    TRY(option_number(arguments, OPTION_MAX_FUNCTIONS, &options->settings.max_functions));
    TRY(read_disabled_passes(arguments, &options->settings.layout));
    if (option_given(arguments, OPTION_SAVE_PROFILE))
        TRY(option_word(arguments, OPTION_SAVE_PROFILE, NULL, &options->saved_profile));
    TRY(option_only_if(arguments, OPTION_SAVE_PROFILE, !options->settings.shuffles, "a profile, not with --shuffle"));
    TRY(option_only_if(arguments, OPTION_ALLOW_STALE, options->profiles->count, "--profile"));
    bool has_profile = arguments->command || options->profiles->count;
    if (has_profile && options->settings.shuffles)
        return error_usage("--shuffle takes no profile and no command");
    if (!has_profile && !options->settings.shuffles)
        return error_usage("give a training command after --, or a profile with --profile");
    return NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct optimize_options options;
    struct optimize_summary summary;
    TRY(read_options(arguments, &options));
    TRY(optimize(&options, &summary));
    progress_end();
    if (option_given(arguments, OPTION_JSON))
        print_json(&options, &summary);
    else
        print_summary(&options, &summary);
    *status = EXIT_DONE;
    return NULL;
}

const struct command optimize_command = {
    .name = "optimize",
    .summary = "make a program or library faster, from a training run",
    .usage = "graft optimize FILE -o OUT -- COMMAND...\n"
             "       graft optimize FILE -o OUT --profile PROFILE",
    .description =
        "Runs COMMAND with a counting copy in FILE's place, then writes OUT with the hot code laid out anew.\n"
        "COMMAND may be FILE itself, or start or load it. Ctrl-C ends the training and keeps its counts.",
    .example = "graft optimize $(gcc -print-prog-name=cc1) -o cc1 -- gcc -O2 -c big.c",
    .options = {{OPTION_OUTPUT, "the file to write"},
                {OPTION_PROFILE, "use this: counts, samples, a saved profile, perf.data or .fdata; may be repeated"},
                {OPTION_SAVE_PROFILE, "keep the profile as one small file, which --profile reads"},
                {OPTION_ALLOW_STALE, "take a saved profile of another build, and match it to this one"},
                {OPTION_HUGE_PAGES, "have OUT put its hot code on huge pages when it starts"},
                {OPTION_SHUFFLE, "no profile: move everything, in random order, as a test"},
                {OPTION_MAX_FUNCTIONS, "move only the N hottest functions, for bisecting"},
                {OPTION_DISABLE_PASS, "leave this pass out, for tests and bisecting; may be repeated"},
                {OPTION_JSON, "print the summary as JSON; COMMAND's output goes to standard error"}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_selection = true,
    .takes_command = true,
    .run = run,
};
