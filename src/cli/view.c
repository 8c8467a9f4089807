/* The command line of `graft view`: its options, its help, and the job that it runs. */
#include "cli/command.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"

static struct error *run(struct arguments *arguments, int *status)
{
    uint64_t skip = 0;
    uint64_t limit;
    TRY(option_number(arguments, OPTION_SKIP, &skip));
    TRY(option_limit(arguments, 0, &limit));
    struct recording_source source = {operand_recording(arguments), .listener = &terminal_listener};
    enum recording_kind kind;
    TRY(source_kind_of(source.path, &kind));
    TRY(read_thread_option(arguments, kind, &source.filter.thread));
    *status = EXIT_DONE;
    if (jobs_of_kind(kind)->print_records)
        return jobs_of_kind(kind)->print_records(&source, skip, limit);
    return error_create("%s: a `%s` recording has totals, not records; read it with `graft report`", source.path,
                        recording_kind_name(kind));
}

const struct command view_command = {
    .name = "view",
    .summary = "print a recording's records, one a line",
    .usage = "graft view [REC] [--skip N] [--limit N]",
    .description =
        "For `calls`: seconds since the start, the thread (and rank), a duration, and the function, indented by\n"
        "its depth. A frame that an exception, a longjmp or a switch of stacks ended is marked `left`.\n"
        "For `memory`: the record's number, the thread, and a fetch, load or store with its address and size; or a\n"
        "marker: `time`, `physical`, `signal` or `gap`.",
    .example = "graft view graft.data --limit 40",
    .options = {{OPTION_SKIP, "leave out the first N records"},
                {OPTION_LIMIT, "show N records; 0 shows all (the default)"},
                {OPTION_THREAD, "for memory: take only this thread"}},
    .max_operands = 1,
    .run = run,
};
