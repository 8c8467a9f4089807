/* The command line of `graft merge`: its options, its help, and the job that it runs. */
#include "cli/command.h"
#include "jobs/files/overwriting.h"
#include "jobs/kinds/kinds.h"

static struct error *run(struct arguments *arguments, int *status)
{
    const char *output;
    TRY(option_word(arguments, OPTION_OUTPUT, NULL, &output));
    TRY(check_merge_place(&arguments->operands, output));
    enum recording_kind kind;
    TRY(source_kind_of(arguments->operands.items[0], &kind));
    *status = EXIT_DONE;
    return merge_recordings(&arguments->operands, output, jobs_of_kind(kind)->merge);
}

const struct command merge_command = {
    .name = "merge",
    .summary = "add recordings up into one",
    .usage = "graft merge REC... -o REC",
    .description = "The recordings must be of one kind. A recording that is in the way is kept as REC.old.",
    .example = "graft merge monday.data tuesday.data -o week.data",
    .options = {{OPTION_OUTPUT, "the recording to write"}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
