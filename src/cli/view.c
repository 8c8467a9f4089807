#include "cli/command.h"
#include "cli/messages.h"
#include "jobs/reading.h"

static struct error *run(struct arguments *arguments, int *status)
{
    uint64_t skip = 0;
    uint64_t limit = 0;
    TRY(option_number(arguments, OPTION_SKIP, &skip));
    TRY(option_number(arguments, OPTION_LIMIT, &limit));
    *status = EXIT_DONE;
    return view_recording(operand_recording(arguments), skip, limit ? limit : UINT64_MAX, &terminal_listener);
}

const struct command view_command = {
    .name = "view",
    .summary = "print a recording's records, one a line",
    .usage = "graft view [REC] [--skip N] [--limit N]",
    .description =
        "For `calls`: seconds since the start, the thread (and rank), a duration, and the function, indented by\n"
        "its depth. A frame that an exception, a longjmp or a switch of stacks ended is marked `left`.",
    .example = "graft view graft.data --limit 40",
    .options = {{OPTION_SKIP, "leave out the first N records"},
                {OPTION_LIMIT, "show N records; 0 shows all (the default)"}},
    .max_operands = 1,
    .run = run,
};
