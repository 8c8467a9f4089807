#include "cli/command.h"
#include "recording/recording.h"

static struct error *run(struct arguments *arguments, int *status)
{
    const char *output;
    TRY(option_required(arguments, OPTION_OUTPUT, &output));
    struct recording recording = {0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < arguments->operands.count; i++)
        error = recording_add(&recording, arguments->operands.items[i]);
    if (!error)
        error = recording_write(&recording, output);
    recording_deinit(&recording);
    *status = EXIT_DONE;
    return error;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "add recordings up into one",
    .usage = "graft merge REC... -o REC",
    .description = "Adds up the counts, module by module. A recording that is in the way is kept as REC.old.",
    .example = "graft merge monday.data tuesday.data -o week.data",
    .options = {{OPTION_OUTPUT, "the recording to write"}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
