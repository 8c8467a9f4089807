/* The command line of `graft compare`: its options, its help, and what it prints. */
#include "jobs/compare/compare.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "report/json.h"
#include "report/names.h"

#include <stdio.h>

static void print_json(const struct comparison *comparison)
{
    json_print(json_pack("{sb so sf sf sf so sf sf}", "same_output", !comparison->difference, "difference",
                         comparison->difference ? json_text(comparison->difference) : json_null(), "speedup",
                         comparison->speedup.value, "speedup_low", comparison->speedup.low, "speedup_high",
                         comparison->speedup.high, "pairs", json_count(comparison->pairs), "seconds",
                         comparison->seconds[0], "other_seconds", comparison->seconds[1]));
}

static void print_summary(const struct compare_options *options, const struct comparison *comparison)
{
    const struct estimate *speedup = &comparison->speedup;
    char *text = printable(comparison->difference ? comparison->difference : options->files[1]);
    if (comparison->difference) {
        printf("Different output: %s.\n", text);
    } else {
        printf("Same output. %s is %.3f times as fast (95%% interval %.3f to %.3f; %zu pairs; %.4f s before, %.4f s "
               "after).\n",
               text, speedup->value, speedup->low, speedup->high, comparison->pairs, comparison->seconds[0],
               comparison->seconds[1]);
        if (speedup->low <= 1 && speedup->high >= 1)
            puts("That is within the noise; more --pairs or a longer command may tell them apart.");
    }
    free(text);
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct compare_options options = {
        .files = {arguments->operands.items[0], arguments->operands.items[1]},
        .command = arguments->command,
        .output_files = &arguments->values[OPTION_OUTPUT_FILE],
        .listener = &terminal_listener,
    };
    TRY(option_count(arguments, OPTION_PAIRS, COMPARE_MAX_PAIRS, &options.pairs));
    if (!options.command)
        return error_usage("give the command to run after --");

    struct comparison comparison;
    struct error *error = compare(&options, &comparison);
    progress_end();
    if (!error && option_given(arguments, OPTION_JSON))
        print_json(&comparison);
    else if (!error)
        print_summary(&options, &comparison);
    *status = comparison.difference ? EXIT_DIFFERENT : EXIT_DONE;
    free(comparison.difference);
    return error;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "check that two files give the same output, and time them",
    .usage = "graft compare FILE OTHER -- COMMAND...",
    .description = "Runs COMMAND in interleaved pairs, with FILE and with OTHER in its place. Each run gets the same\n"
                   "standard input. Exits with 3 if standard output, the exit status or an output file differs.",
    .example = "graft compare $(gcc -print-prog-name=cc1) cc1 --output-file a.o -- gcc -O2 -c a.c",
    .options = {{OPTION_OUTPUT_FILE, "compare this file too; may be repeated"},
                {OPTION_PAIRS, "run N pairs (default 20; more if they are short, fewer if long)"},
                {OPTION_JSON, "print the result as JSON"}},
    .min_operands = 2,
    .max_operands = 2,
    .takes_command = true,
    .run = run,
};
