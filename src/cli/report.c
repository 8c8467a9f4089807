/* The command line of `graft report`: its options, its help, and the job that it runs. */
#include "base/words.h"
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/machine.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"
#include "jobs/record/sandbox.h"
#include "report/names.h"

#include <string.h>

enum {
    DEFAULT_ROWS = 30
};

/* The choices of --by, in their order. */
enum {
    BY_THREAD,
    BY_PROCESS,
    BY_RANK,
    BY_MODULE,
    BY_LINE,
};

/* --by says which threads share a table, or what the rows are. It may be given once for each. */
static struct error *read_by(const struct arguments *arguments, struct tree_view *view)
{
    const char *choices = option_spelling(OPTION_BY)->choices;
    vector_for_each (word, &arguments->values[OPTION_BY]) {
        uint32_t choice = find_choice(choices, *word, strlen(*word));
        if (choice == BY_MODULE)
            view->shows_modules = true;
        else if (choice == BY_LINE)
            view->shows_lines = true;
        else if (choice <= BY_RANK)
            view->grouping = GROUP_BY_THREAD + choice;
        else if (**word)
            return error_usage("--by '%s': choose from %s", *word, choices);
    }
    return NULL;
}

static struct error *check_view(const struct arguments *arguments, enum recording_kind kind,
                                const struct tree_view *view)
{
    static const char stack_kinds[] = "a `calls` or `samples` recording";
    bool has_stacks = jobs_of_kind(kind)->has_stacks;
    TRY(option_only_if(arguments, OPTION_BLOCKS, kind == RECORDING_COUNTS, "a `counts` recording"));
    TRY(machine_options_only_if(arguments, kind == RECORDING_MEMORY && option_given(arguments, OPTION_HTML),
                                "--html and a `memory` recording"));
    TRY(option_only_if(arguments, OPTION_TREE, has_stacks, stack_kinds));
    TRY(option_only_if(arguments, OPTION_CALLERS, has_stacks, stack_kinds));
    TRY(option_only_if(arguments, OPTION_BY, has_stacks || view->grouping == GROUP_ALL,
                       "a `calls` or `samples` recording, unless it is --by module"));
    static const enum option_id of_functions[] = {OPTION_TREE, OPTION_CALLERS, OPTION_HTML};
    for (size_t i = 0; i < COUNT_OF(of_functions); i++)
        TRY(option_only_if(arguments, of_functions[i], !view->shows_modules && !view->shows_lines,
                           "functions, not with --by module or --by line"));
    if (view->shows_lines && (kind != RECORDING_SAMPLES || view->shows_modules || view->grouping != GROUP_ALL))
        return error_usage("--by line applies only to a `samples` recording, and with no other --by");
    return NULL;
}

static struct error *report_html(const struct arguments *arguments, struct recording_source source,
                                 struct html_options options)
{
    static const enum option_id printing_options[] = {OPTION_JSON, OPTION_TREE, OPTION_LIMIT, OPTION_CALLERS};
    for (size_t i = 0; i < COUNT_OF(printing_options); i++)
        TRY(option_only_if(arguments, printing_options[i], false, "a printed report, not with --html"));
    TRY(option_word(arguments, OPTION_HTML, NULL, &options.output));
    TRY(read_machine(arguments, &options.machine));
    source.listener = &terminal_listener;
    TRY(write_html_report(&source, &options, jobs_of_kind(options.kind)->fill_html));
    announce_html_report(options.output);
    return NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    bool is_json = option_given(arguments, OPTION_JSON);
    struct tree_view view = {.shows_tree = option_given(arguments, OPTION_TREE)};
    enum recording_kind kind;
    TRY(option_limit(arguments, DEFAULT_ROWS, &view.limit));
    TRY(option_only_if(arguments, OPTION_BLOCKS, is_json, "--json"));
    TRY(read_by(arguments, &view));
    TRY(option_pattern(arguments, OPTION_CALLERS, &view.callers_of));
    TRY(source_kind_of(operand_recording(arguments), &kind));
    TRY(check_view(arguments, kind, &view));
    bool has_stacks = jobs_of_kind(kind)->has_stacks;
    *status = EXIT_DONE;
    struct recording_source source = {operand_recording(arguments), .listener = has_stacks ? &terminal_listener : NULL};
    TRY(read_filter(arguments, kind, &source.filter));
    source.wants_lines = view.shows_lines;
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
        "For `calls`, p50 and p99 are percentiles of a call's duration, and threads that only wait come last.\n"
        "For `memory` it adds the footprint, the threads, reuse distances and the mix of opcodes.\n"
        "A `partial` function had no room for a patch, so it misses calls from code that was not instrumented.",
    .example = "graft report graft.data --limit 10",
    .options = {{OPTION_LIMIT, "show N rows of each table; 0 shows all (default 30, and all with --json)"},
                {OPTION_TREE, "for calls and samples: show who called whom"},
                {OPTION_BY, "a row for each module or sampled line; a table for each thread, process or rank"},
                {OPTION_CALLERS, "for calls and samples: show who calls matching functions; with --tree, whole chains"},
                FILTER_OPTIONS,
                {OPTION_HTML, "write an HTML report: a timeline and flame graph, a heat map, or cache misses"},
                {OPTION_JSON, "print JSON"},
                {OPTION_BLOCKS, "for counts, with --json: add each function's blocks and indirect targets"},
                MACHINE_OPTIONS("for memory, with --html: ")},
    .max_operands = 1,
    .run = run,
};
