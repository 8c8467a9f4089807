/* The command line of `graft diff`: its options, its help, and the job that it runs. */
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/messages.h"
#include "jobs/kinds/kinds.h"

enum {
    DEFAULT_ROWS = 30
};

static struct error *read_common_kind(const text_vector *paths, enum recording_kind *kind)
{
    enum recording_kind new_kind;
    TRY(source_kind_of(paths->items[SIDE_OLD], kind));
    TRY(source_kind_of(paths->items[SIDE_NEW], &new_kind));
    if (*kind == new_kind)
        return NULL;
    return error_create("%s: is a `%s` recording, and %s is a `%s` one; compare two of one kind",
                        paths->items[SIDE_OLD], recording_kind_name(*kind), paths->items[SIDE_NEW],
                        recording_kind_name(new_kind));
}

static struct error *run(struct arguments *arguments, int *status)
{
    struct diff_options options = {.as_json = option_given(arguments, OPTION_JSON)};
    TRY(option_limit(arguments, DEFAULT_ROWS, &options.limit));
    if (option_given(arguments, OPTION_HTML)) {
        TRY(option_only_if(arguments, OPTION_JSON, false, "a printed diff, not with --html"));
        TRY(option_only_if(arguments, OPTION_LIMIT, false, "a printed diff, not with --html"));
        TRY(option_word(arguments, OPTION_HTML, NULL, &options.html));
    }
    TRY(read_common_kind(&arguments->operands, &options.kind));
    struct filter filter = {0};
    TRY(read_filter(arguments, options.kind, &filter));
    const struct listener *listener = filter_is_set(&filter) ? &terminal_listener : NULL;
    const struct recording_source sources[SIDES] = {{arguments->operands.items[SIDE_OLD], filter, listener},
                                                    {arguments->operands.items[SIDE_NEW], filter, listener}};
    TRY(diff_recordings(sources, &options, jobs_of_kind(options.kind)->read_side));
    if (options.html)
        announce_html_report(options.html);
    *status = EXIT_DONE;
    return NULL;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between two recordings",
    .usage = "graft diff OLD NEW [--html PATH]",
    .description =
        "Compares two recordings of one kind by function, the largest change first: self time for `calls` and\n"
        "`samples`, and instructions for `counts` and `memory`. They may be of different builds.",
    .example = "graft diff before.data after.data --html diff.html",
    .options = {{OPTION_LIMIT, "show N rows; 0 shows all (default 30, and all with --json)"},
                FILTER_OPTIONS,
                {OPTION_HTML, "write an HTML report with a differential flame graph"},
                {OPTION_JSON, "print JSON"}},
    .min_operands = SIDES,
    .max_operands = SIDES,
    .run = run,
};
