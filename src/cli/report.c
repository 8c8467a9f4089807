#include "cli/command.h"
#include "report/counts.h"

enum {
    DEFAULT_ROWS = 30
};

static struct error *run(struct arguments *arguments, int *status)
{
    bool is_json = option_given(arguments, OPTION_JSON);
    uint64_t limit = is_json ? 0 : DEFAULT_ROWS;
    TRY(option_number(arguments, OPTION_LIMIT, &limit));
    if (option_given(arguments, OPTION_BLOCKS) && !is_json)
        return error_usage("--blocks goes with --json");
    limit = limit ? limit : UINT64_MAX;

    struct recording recording = {0};
    struct counts_report report = {0};
    struct error *error =
        recording_add(&recording, arguments->operands.count ? arguments->operands.items[0] : RECORDING_DEFAULT_FOLDER);
    if (!error)
        error = counts_report_init(&recording, &report);
    if (!error && is_json)
        counts_report_print_json(&report, limit, option_given(arguments, OPTION_BLOCKS));
    else if (!error)
        counts_report_print(&report, limit);
    counts_report_deinit(&report);
    recording_deinit(&recording);
    *status = EXIT_DONE;
    return error;
}

const struct command report_command = {
    .name = "report",
    .summary = "show what was hot in a recording",
    .usage = "graft report [REC]",
    .description =
        "Lists the functions that ran, by their instructions. REC is " RECORDING_DEFAULT_FOLDER " unless it is named.\n"
        "A `partial` function had no room for a patch, so it misses calls that came through a pointer.",
    .example = "graft report graft.data --limit 10",
    .options = {{OPTION_LIMIT, "show N functions; 0 shows all (default 30, and all with --json)"},
                {OPTION_JSON, "print JSON"},
                {OPTION_BLOCKS, "with --json: add each function's blocks and indirect targets"}},
    .max_operands = 1,
    .run = run,
};
