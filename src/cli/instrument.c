/* The command line of `graft instrument`: its options, its help, and what it prints. */
#include "jobs/record/instrument.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"
#include "report/json.h"
#include "report/names.h"

#include <inttypes.h>
#include <stdio.h>

static void print_summary(enum recording_kind kind, const char *path, const struct instrument_summary *summary)
{
    char *output = printable(path);
    printf("Wrote %s: %zu of %zu functions are ", output, summary->functions_instrumented, summary->functions);
    if (kind == RECORDING_COUNTS)
        printf("counted, with %" PRIu64 " counters.\n", summary->counters);
    else if (summary->imports)
        printf("traced, and the calls of %zu imports.\n", summary->imports);
    else
        puts("traced; `graft inspect` says why the others are not.");
    if (summary->functions_partial)
        printf("%zu are partial: with no room for a patch, they miss calls that come through a pointer.\n",
               summary->functions_partial);
    puts("It records into $GRAFT_OUTPUT, or else ./graft.data.");
    free(output);
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct instrument_options options = {.selection = &arguments->selection,
                                         .listener = &terminal_listener,
                                         .traces_imports = option_given(arguments, OPTION_IMPORTS),
                                         .is_exact = option_given(arguments, OPTION_EXACT),
                                         .is_named = true};
    const char *output;
    struct instrument_summary summary;
    TRY(operand_kind(arguments, &options.kind));
    if (!jobs_of_kind(options.kind)->has_probes)
        return error_usage("`samples` needs no rewritten file; use `graft record samples`");
    TRY(check_probe_options(arguments, options.kind));
    TRY(read_memory_options(arguments, options.kind, &options.memory));
    TRY(read_call_options(arguments, options.kind, &options.calls));
    TRY(option_word(arguments, OPTION_OUTPUT, NULL, &output));
    TRY(instrument_file(arguments->operands.items[1], output, &options, &summary));
    selection_warn_of_unmatched(&arguments->selection, &terminal_listener);
    progress_end();
    if (option_given(arguments, OPTION_JSON))
        json_print(json_pack("{so so so so so}", "functions", json_count(summary.functions), "functions_instrumented",
                             json_count(summary.functions_instrumented), "functions_partial",
                             json_count(summary.functions_partial), "counters", json_count(summary.counters), "imports",
                             json_count(summary.imports)));
    else
        print_summary(options.kind, output, &summary);
    *status = EXIT_DONE;
    return NULL;
}

const struct command instrument_command = {
    .name = "instrument",
    .summary = "write a copy of a file that records wherever it runs",
    .usage = "graft instrument KIND FILE -o OUT",
    .description =
        "OUT needs no Graft to run. It records into $GRAFT_OUTPUT (default ./graft.data), where runs, forks and\n"
        "parallel jobs add up. KIND is one of:\n"
        "  counts    how often each block and edge ran; a profile for `graft optimize`\n"
        "  calls     a timeline of function entries and exits\n"
        "  memory    every instruction fetch, load and store; `graft merge` packs what it records",
    .example = "graft instrument counts gzip -o gzip-counting && ./gzip-counting -k big.tar && graft report",
    .options = {{OPTION_OUTPUT, "the file to write"},
                {OPTION_EXACT, "for counts: stay exact under threads and kills too, at some cost"},
                {OPTION_IMPORTS, "for calls: trace the calls into other files; with no selection, only those"},
                CALL_OPTIONS,
                MEMORY_OPTIONS,
                {OPTION_JSON, "print the summary as JSON"}},
    .min_operands = 2,
    .max_operands = 2,
    .takes_selection = true,
    .knows_calls = true,
    .run = run,
};
