/* The command line of `graft record`: its options, its help, and the job that it runs. */
#include "base/files/mapped_file.h"
#include "base/files/procfs.h"
#include "base/files/scratch.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/workload.h"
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
    if (option_given(arguments, OPTION_PID) == (arguments->command != NULL))
        return error_usage("give either the command to run after --, or --pid");
    options->process = (pid_t)process;
    return read_workload(arguments, &options->workload);
}

static struct error *check_options_of_kind(const struct arguments *arguments, enum recording_kind kind)
{
    bool samples = !jobs_of_kind(kind)->has_probes;
    TRY(check_probe_options(arguments, kind));
    TRY(option_only_if(arguments, OPTION_PID, jobs_of_kind(kind)->can_attach, "`counts`, `calls` and `samples`"));
    TRY(option_only_if(arguments, OPTION_FREQUENCY, samples, "`samples`"));
    TRY(option_only_if(arguments, OPTION_WALL, samples, "`samples`"));
    TRY(option_only_if(arguments, OPTION_IN, !samples, "a kind that instruments files, which `samples` does not"));
    return samples && arguments->selection.given ? error_usage("`samples` takes whole stacks, and so no selection")
                                                 : NULL;
}

/* The exit status alone would not show whether the server or the load failed. */
static void tell_of_failure(const struct workload *workload, const struct outcome *outcome)
{
    struct error *failure = workload_failure(workload, outcome);
    if (failure)
        say("%s; what was recorded until then is kept", failure->message);
    error_destroy(failure);
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct record_options options = {
        .instrument = {.selection = &arguments->selection,
                       .listener = &terminal_listener,
                       .traces_imports = option_given(arguments, OPTION_IMPORTS),
                       .is_exact = option_given(arguments, OPTION_EXACT)},
        .files = &arguments->values[OPTION_IN],
        .frequency = DEFAULT_FREQUENCY,
        .is_wall = option_given(arguments, OPTION_WALL),
        .append = option_given(arguments, OPTION_APPEND),
    };
    TRY(operand_kind(arguments, &options.instrument.kind));
    TRY(check_options_of_kind(arguments, options.instrument.kind));
    TRY(read_memory_options(arguments, options.instrument.kind, &options.instrument.memory));
    TRY(read_call_options(arguments, options.instrument.kind, &options.instrument.calls));
    TRY(read_target(arguments, &options));
    TRY(option_count(arguments, OPTION_FREQUENCY, MAX_FREQUENCY, &options.frequency));
    TRY(option_word(arguments, OPTION_OUTPUT, RECORDING_DEFAULT_FOLDER, &options.output));
    struct outcome outcome = {0};
    mapped_files_tolerate_changes();
    scratch_sweep(options.output);
    TRY(jobs_of_kind(options.instrument.kind)->record(&options, &outcome));
    *status = outcome.status ? outcome.status : outcome.load_status;
    if (workload_is_server(&options.workload))
        tell_of_failure(&options.workload, &outcome);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "record what a command, or a running process, does",
    .usage = "graft record KIND [-o REC] [--in FILE]... -- COMMAND...\n"
             "       graft record KIND [-o REC] [--ready SHELL] --load SHELL -- SERVER...\n"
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
                {OPTION_DURATION, "end COMMAND after this long; with --pid, let go of the process"},
                SERVER_OPTIONS,
                {OPTION_IN, "instrument just this program or library; may be repeated"},
                {OPTION_EXACT, "for counts: stay exact under threads and kills too, at some cost"},
                {OPTION_IMPORTS, "for calls: trace the calls into other files; with no selection, only those"},
                {OPTION_FREQUENCY, "for samples: how many for each second of CPU time (default 1000)"},
                {OPTION_WALL, "for samples: take waiting threads too, and keep their time apart"},
                CALL_OPTIONS,
                MEMORY_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .takes_selection = true,
    .knows_calls = true,
    .takes_command = true,
    .failure_status = EXIT_RECORD_FAILED,
    .run = run,
};
