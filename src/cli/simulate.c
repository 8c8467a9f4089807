/* The command line of `graft simulate`: its options, its help, and the job that it runs. */
#include "jobs/report/simulate.h"
#include "base/files/mapped_file.h"
#include "base/numbers.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/machine.h"
#include "cli/messages.h"

#include <string.h>

enum {
    DEFAULT_ROWS = 10
};

static struct error *read_groups(const struct arguments *arguments, bool groups[MISS_GROUPS])
{
    const char *choices = option_spelling(OPTION_BY_SUBJECT)->choices;
    vector_for_each (text, &arguments->values[OPTION_BY_SUBJECT]) {
        uint32_t group = find_choice(choices, *text, strlen(*text));
        if (group == NO_INDEX)
            return error_usage("--by '%s': choose from %s", *text, choices);
        groups[group] = true;
    }
    return NULL;
}

/* Reads the options that say what is to be shown. */
static struct error *read_tables(const struct arguments *arguments, struct simulation_options *options)
{
    TRY(read_groups(arguments, options->groups));
    options->lists_sharing = option_given(arguments, OPTION_SHARING);
    options->notes_false_sharing = !option_given(arguments, OPTION_JSON);
    options->depth = option_given(arguments, OPTION_JSON) ? UINT32_MAX : SHOWN_CHAIN_DEPTH;
    TRY(option_only_if(arguments, OPTION_DEPTH, options->groups[GROUP_CALLER], "--by caller"));
    TRY(option_count(arguments, OPTION_DEPTH, UINT32_MAX, &options->depth));
    return option_limit(arguments, DEFAULT_ROWS, &options->limit);
}

static struct error *run_live(struct arguments *arguments, const struct simulate_options *options, int *status)
{
    struct record_options record = {.instrument = {RECORDING_MEMORY, &arguments->selection, &terminal_listener},
                                    .workload = {arguments->command},
                                    .files = &arguments->values[OPTION_IN],
                                    .quiets_output = options->as_json};
    struct outcome outcome;
    if (arguments->operands.count)
        return error_usage("give either a recording, or a command after --");
    TRY(read_memory_options(arguments, RECORDING_MEMORY, &record.instrument.memory));
    vector_for_each (pattern, &arguments->values[OPTION_WITHIN])
        TRY(selection_add(&arguments->selection, RULE_WITHIN, *pattern));
    mapped_files_tolerate_changes();
    TRY(simulate_command_run(&record, options, &outcome));
    if (outcome.status)
        terminal_listener.warn("%s: ended with status %d", arguments->command[0], outcome.status);
    *status = outcome.status ? EXIT_FAILED : EXIT_DONE;
    return NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    static const enum option_id live_options[] = {OPTION_IN, OPTION_WITHIN, OPTION_START_AFTER, OPTION_STOP_AFTER};
    static const enum option_id stored_options[] = {OPTION_THREAD, OPTION_FROM, OPTION_UNTIL};
    struct simulate_options options = {.as_json = option_given(arguments, OPTION_JSON)};
    struct recording_source source = {operand_recording(arguments), .listener = &terminal_listener};
    TRY(read_machine(arguments, &options.simulation.machine));
    TRY(read_tables(arguments, &options.simulation));
    TRY(read_window(arguments, &source.filter));
    TRY(option_number(arguments, OPTION_THREAD, &source.filter.thread));
    for (size_t i = 0; i < COUNT_OF(stored_options); i++)
        TRY(option_only_if(arguments, stored_options[i], !arguments->command, "a recording"));
    if (arguments->command)
        return run_live(arguments, &options, status);
    for (size_t i = 0; i < COUNT_OF(live_options); i++)
        TRY(option_only_if(arguments, live_options[i], false, "a command after --"));
    *status = EXIT_DONE;
    return simulate_recording(&source, &options);
}

const struct command simulate_command = {
    .name = "simulate",
    .summary = "find cache and TLB misses, their causes, and false sharing",
    .usage = "graft simulate [REC]\n"
             "       graft simulate -- COMMAND...",
    .description =
        "Prints the misses of each level, and the functions and source lines that have the most. Given a COMMAND,\n"
        "it simulates while that runs, and keeps no trace. Sizes may end in K, M or G.\n"
        "Code without debug information is listed by instruction, in the place of source lines.",
    .example = "graft record memory -- gzip -k big.tar && graft simulate --l1d 48K,12,64 --l2 1M,8,64",
    .options = {{OPTION_BY_SUBJECT, "also add up the misses by data, caller or instruction; may be repeated"},
                {OPTION_DEPTH, "with --by caller: cut chains to N functions (default 5, and no cut with --json)"},
                {OPTION_SHARING, "list the cache lines that threads contend for, and tell false sharing from true"},
                MACHINE_OPTIONS(""),
                {OPTION_THREAD, "take only this thread of the recording"},
                {OPTION_FROM, "start this long after the recording did, as in 1.5s"},
                {OPTION_UNTIL, "stop this long after the recording started"},
                {OPTION_IN, "with a command: trace just this file; may be repeated"},
                {OPTION_WITHIN, "with a command: take only the calls of matching functions"},
                {OPTION_START_AFTER, "with a command: leave out each process's first N instructions"},
                {OPTION_STOP_AFTER, "with a command: take only N instructions of each process"},
                {OPTION_LIMIT, "show N rows of each table; 0 shows all (default 10, and all with --json)"},
                {OPTION_JSON, "print JSON; COMMAND's output goes to standard error"}},
    .max_operands = 1,
    .takes_command = true,
    .run = run,
};
