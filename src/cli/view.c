/* The command line of `graft view`: its options, its help, and the job that it runs. */
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"

static struct error *run(struct arguments *arguments, int *status)
{
    struct view_options options = {.as_json = option_given(arguments, OPTION_JSON)};
    TRY(option_number(arguments, OPTION_SKIP, &options.skip));
    TRY(option_limit(arguments, 0, &options.limit));
    TRY(option_count(arguments, OPTION_SLOWEST, UINT32_MAX, &options.slowest));
    struct recording_source source = {operand_recording(arguments), .listener = &terminal_listener};
    enum recording_kind kind;
    TRY(source_kind_of(source.path, &kind));
    TRY(read_filter(arguments, kind, &source.filter));
    TRY(option_only_if(arguments, OPTION_SLOWEST, jobs_of_kind(kind)->has_stacks, "a `calls` or `samples` recording"));
    *status = EXIT_DONE;
    if (jobs_of_kind(kind)->print_records)
        return jobs_of_kind(kind)->print_records(&source, &options);
    return error_create("%s: a `%s` recording has totals, not records; read it with `graft report`", source.path,
                        recording_kind_name(kind));
}

const struct command view_command = {
    .name = "view",
    .summary = "print a recording's records, one a line",
    .usage = "graft view [REC] [--skip N] [--limit N]\n"
             "       graft view [REC] --slowest N [--function REGEX]",
    .description =
        "For `calls`: seconds since the start, the thread (and rank), a duration, and the function, indented by\n"
        "its depth. A frame that an exception, a longjmp or a switch of stacks ended is marked `left`, and one\n"
        "that crosses --from or --until, `clipped`.\n"
        "For `samples`: the same, with a frame for each run of samples that have it.\n"
        "For `memory`: the record's number, the thread, and a fetch, load or store with its address and size; or a\n"
        "marker: `time`, `physical`, `signal` or `gap`.",
    .example = "graft view graft.data --limit 40",
    .options = {{OPTION_SKIP, "leave out the first N records"},
                {OPTION_LIMIT, "show N records; 0 shows all (the default)"},
                {OPTION_SLOWEST, "show the N longest calls that --function matches, each with its subtree"},
                FILTER_OPTIONS,
                {OPTION_JSON, "print JSON"}},
    .max_operands = 1,
    .run = run,
};
