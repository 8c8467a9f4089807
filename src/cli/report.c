/* The command line of `graft report`: its options, its help, and the job that it runs. */
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"
#include "jobs/record/sandbox.h"
#include "report/names.h"

enum {
    DEFAULT_ROWS = 30
};

static struct error *read_grouping(const struct arguments *arguments, enum grouping *grouping)
{
    uint32_t choice;
    *grouping = GROUP_ALL;
    if (!*option_text(arguments, OPTION_BY, ""))
        return NULL;
    TRY(option_choice(arguments, OPTION_BY, &choice));
    *grouping = GROUP_BY_THREAD + choice;
    return NULL;
}

static struct error *report_html(const struct arguments *arguments, struct recording_source source,
                                 struct html_options options)
{
    static const enum option_id printing_options[] = {OPTION_JSON, OPTION_TREE, OPTION_LIMIT};
    for (size_t i = 0; i < COUNT_OF(printing_options); i++)
        TRY(option_only_if(arguments, printing_options[i], false, "a printed report, not with --html"));
    TRY(option_word(arguments, OPTION_HTML, NULL, &options.output));
    source.listener = &terminal_listener;
    TRY(write_html_report(&source, &options, jobs_of_kind(options.kind)->fill_html));
    progress_end();
    char *output = printable(options.output);
    printf("Wrote %s: open it in a browser.\n", output);
    free(output);
    return NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    bool is_json = option_given(arguments, OPTION_JSON);
    struct tree_view view = {.shows_tree = option_given(arguments, OPTION_TREE)};
    enum recording_kind kind;
    TRY(option_limit(arguments, DEFAULT_ROWS, &view.limit));
    TRY(option_only_if(arguments, OPTION_BLOCKS, is_json, "--json"));
    TRY(read_grouping(arguments, &view.grouping));
    TRY(source_kind_of(operand_recording(arguments), &kind));
    bool has_stacks = jobs_of_kind(kind)->has_stacks;
    TRY(option_only_if(arguments, OPTION_BLOCKS, kind == RECORDING_COUNTS, "a `counts` recording"));
    TRY(option_only_if(arguments, OPTION_TREE, has_stacks, "a `calls` or `samples` recording"));
    TRY(option_only_if(arguments, OPTION_BY, has_stacks, "a `calls` or `samples` recording"));
    *status = EXIT_DONE;
    struct recording_source source = {operand_recording(arguments), .listener = has_stacks ? &terminal_listener : NULL};
    TRY(read_filter(arguments, kind, &source.filter));
    warn_of_sandbox_kills(source.path, &terminal_listener);
    if (option_given(arguments, OPTION_HTML))
        return report_html(arguments, source, (struct html_options){.kind = kind, .grouping = view.grouping});
    const struct report_options options = {kind, view, is_json, option_given(arguments, OPTION_BLOCKS)};
    return jobs_of_kind(kind)->print_report(&source, &options);
}

const struct command report_command = {
    .name = "report",
    .summary = "show what was hot in a recording",
    .usage = "graft report [REC] [--html PATH]",
    .description =
        "Lists the functions that ran, the hottest first. REC is " RECORDING_DEFAULT_FOLDER " unless it is named;\n"
        "it may also be a perf.data file.\n"
        "For `memory` it adds the footprint, the threads, reuse distances and the mix of opcodes.\n"
        "A `partial` function had no room for a patch, so it misses calls from code that was not instrumented.",
    .example = "graft report graft.data --limit 10",
    .options = {{OPTION_LIMIT, "show N rows of each table; 0 shows all (default 30, and all with --json)"},
                {OPTION_TREE, "for calls and samples: show who called whom"},
                {OPTION_BY, "for calls and samples: a table for each thread, process or rank"},
                FILTER_OPTIONS,
                {OPTION_HTML, "write an HTML report: a flame graph, a heat map, or cache misses"},
                {OPTION_JSON, "print JSON"},
                {OPTION_BLOCKS, "for counts, with --json: add each function's blocks and indirect targets"}},
    .max_operands = 1,
    .run = run,
};
