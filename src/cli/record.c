#include "jobs/record.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "recording/format.h"

static struct error *run(struct arguments *arguments, int *status)
{
    const struct record_options options = {
        .instrument = {&arguments->selection, &terminal_listener, NULL, option_given(arguments, OPTION_EXACT)},
        .command = arguments->command,
        .files = &arguments->values[OPTION_IN],
        .output = option_text(arguments, OPTION_OUTPUT, RECORDING_DEFAULT_FOLDER),
        .append = option_given(arguments, OPTION_APPEND),
    };
    TRY(check_kind(arguments));
    if (!options.command)
        return error_usage("give the command to run after --");
    if (!*options.output)
        return error_usage("-o needs a folder's name");
    struct outcome outcome;
    TRY(record(&options, &outcome));
    *status = outcome.status;
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "run a command and record what its code does",
    .usage = "graft record counts [-o REC] [--in FILE]... -- COMMAND...",
    .description =
        "Runs COMMAND with instrumented copies in the place of its program and libraries (but for the C library\n"
        "and its kin). Exits with COMMAND's status, or 125 if Graft fails. The last recording is kept as REC.old.",
    .example = "graft record counts -- perl script.pl && graft report",
    .options = {{OPTION_OUTPUT, "the recording's folder (default " RECORDING_DEFAULT_FOLDER ")"},
                {OPTION_IN, "instrument just this program or library; may be repeated"},
                {OPTION_APPEND, "add to the recording that is there"},
                {OPTION_EXACT, "stay exact under threads and kills too, at some cost"}},
    .min_operands = 1,
    .max_operands = 1,
    .takes_selection = true,
    .takes_command = true,
    .failure_status = EXIT_RECORD_FAILED,
    .run = run,
};
