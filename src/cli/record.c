/* The command line of `graft record`: its options, its help, and the job that it runs. */
#include "base/files/mapped_file.h"
#include "base/files/procfs.h"
#include "base/files/scratch.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"

#include <limits.h>

enum {
    DEFAULT_FREQUENCY = 1000,
    MAX_FREQUENCY = 20000,
};

static struct error *read_target(const struct arguments *arguments, struct record_options *options)
{
    uint64_t process = 0;
    TRY(option_count(arguments, OPTION_PID, INT_MAX, &process));
    TRY(option_only_if(arguments, OPTION_DURATION, option_given(arguments, OPTION_PID), "--pid"));
    if (option_given(arguments, OPTION_PID) == (options->command != NULL))
        return error_usage("give either the command to run after --, or --pid");
    options->process = (pid_t)process;

    const char *text = option_text(arguments, OPTION_DURATION, "0");
    char *end;
    double seconds = strtod(text, &end);
    if (option_given(arguments, OPTION_DURATION) && (*end || !(seconds >= 1e-6 && seconds < 1e9)))
        return error_usage("--duration needs a number of seconds, such as 2.5, not '%s'", text);
    options->duration = (uint64_t)(seconds * NANOSECONDS);
    return NULL;
}

static struct error *check_options_of_kind(const struct arguments *arguments, enum recording_kind kind)
{
    bool samples = !jobs_of_kind(kind)->has_probes;
    TRY(check_probe_options(arguments, kind));
    TRY(option_only_if(arguments, OPTION_PID, jobs_of_kind(kind)->can_attach, "`counts`, `calls` and `samples`"));
    TRY(option_only_if(arguments, OPTION_FREQUENCY, samples, "`samples`"));
    TRY(option_only_if(arguments, OPTION_IN, !samples, "a kind that instruments files, which `samples` does not"));
    return samples && arguments->selection.given ? error_usage("`samples` takes whole stacks, and so no selection")
                                                 : NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct record_options options = {
        .instrument = {.selection = &arguments->selection,
                       .listener = &terminal_listener,
                       .is_exact = option_given(arguments, OPTION_EXACT)},
        .command = arguments->command,
        .files = &arguments->values[OPTION_IN],
        .frequency = DEFAULT_FREQUENCY,
        .append = option_given(arguments, OPTION_APPEND),
    };
    TRY(operand_kind(arguments, &options.instrument.kind));
    TRY(check_options_of_kind(arguments, options.instrument.kind));
    TRY(read_memory_options(arguments, options.instrument.kind, &options.instrument.memory));
    TRY(read_target(arguments, &options));
    TRY(option_count(arguments, OPTION_FREQUENCY, MAX_FREQUENCY, &options.frequency));
    TRY(option_word(arguments, OPTION_OUTPUT, RECORDING_DEFAULT_FOLDER, &options.output));
    struct outcome outcome = {0};
    mapped_files_tolerate_changes();
    scratch_sweep(options.output);
    TRY(jobs_of_kind(options.instrument.kind)->record(&options, &outcome));
    *status = outcome.status;
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "record what a command, or a running process, does",
    .usage = "graft record KIND [-o REC] [--in FILE]... -- COMMAND...\n"
             "       graft record KIND [-o REC] --pid PID [--duration SECONDS]",
    .description =
        "KIND is one of:\n"
        "  counts    how often each block and edge ran; a profile for `graft optimize`\n"
        "  calls     a timeline of function entries and exits\n"
        "  memory    every instruction fetch, load and store, for `graft simulate`\n"
        "  samples   call stacks taken on a timer; nothing is rewritten\n"
        "Graft exits with COMMAND's status, or 125 if it fails itself. From a running process it lets go after\n"
        "the duration, or at Ctrl-C. The last recording is kept as REC.old.\n"
        "Read a recording with `graft report` or `graft view`; `graft export` makes files for other viewers.",
    .example = "graft record samples -- perl script.pl && graft report",
    .options = {{OPTION_OUTPUT, "the recording's folder (default " RECORDING_DEFAULT_FOLDER ")"},
                {OPTION_APPEND, "add to the recording that is there"},
                {OPTION_PID, "attach to this process"},
                {OPTION_DURATION, "with --pid: let go after this long"},
                {OPTION_IN, "instrument just this program or library; may be repeated"},
                {OPTION_EXACT, "for counts: stay exact under threads and kills too, at some cost"},
                {OPTION_FREQUENCY, "for samples: how many for each second of CPU time (default 1000)"},
                MEMORY_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .takes_selection = true,
    .knows_calls = true,
    .takes_command = true,
    .failure_status = EXIT_RECORD_FAILED,
    .run = run,
};
