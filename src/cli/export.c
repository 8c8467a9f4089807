/* The command line of `graft export`: its options, its help, and the job that it runs. */
#include "jobs/report/export.h"
#include "base/numbers.h"
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/messages.h"
#include "jobs/files/overwriting.h"

#include <string.h>

static char *names_of_formats(uint32_t kinds)
{
    byte_buffer names = {0};
    for (const struct export_format *format = export_formats; format->name; format++)
        if (format->kinds & kinds)
            buffer_print(&names, "%s%s", names.count ? ", " : "", format->name);
    buffer_u8(&names, 0);
    return (char *)names.items;
}

static struct error *find_format(const char *name, const struct export_format **format)
{
    for (*format = export_formats; (*format)->name; ++*format)
        if (strcmp((*format)->name, name) == 0)
            return NULL;
    char *names = names_of_formats(UINT32_MAX);
    struct error *error = error_usage("unknown format '%s'; choose from %s", name, names);
    free(names);
    return error;
}

static struct error *check_format_holds(const struct export_format *format, const char *path, enum recording_kind kind)
{
    if (format->kinds >> kind & 1)
        return NULL;
    char *names = names_of_formats(1U << kind);
    struct error *error = error_create("%s: %s cannot hold a `%s` recording; choose from %s", path, format->name,
                                       recording_kind_name(kind), names);
    free(names);
    return error;
}

static struct error *read_counts(const struct arguments *arguments, enum recording_kind kind, struct filter *filter)
{
    static const enum option_id options[] = {OPTION_SKIP, OPTION_LIMIT, OPTION_START_AFTER, OPTION_STOP_AFTER};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        TRY(option_only_if(arguments, options[i], kind == RECORDING_MEMORY, "a `memory` recording"));
    filter->counts_instructions =
        option_given(arguments, OPTION_START_AFTER) || option_given(arguments, OPTION_STOP_AFTER);
    if (filter->counts_instructions && (option_given(arguments, OPTION_SKIP) || option_given(arguments, OPTION_LIMIT)))
        return error_usage("count either records, with --skip and --limit, or instructions, with --start-after and "
                           "--stop-after");
    TRY(option_number(arguments, OPTION_SKIP, &filter->skip));
    TRY(option_number(arguments, OPTION_LIMIT, &filter->limit));
    TRY(option_number(arguments, OPTION_START_AFTER, &filter->skip));
    return option_count(arguments, OPTION_STOP_AFTER, INT64_MAX, &filter->limit);
}

static struct error *run(struct arguments *arguments, int *status)
{
    const char *name;
    const char *output;
    const struct export_format *format;
    enum recording_kind kind;
    struct recording_source source = {operand_recording(arguments), .listener = &terminal_listener,
                                      .file = option_text(arguments, OPTION_IN, NULL)};
    TRY(option_word(arguments, OPTION_TO, NULL, &name));
    TRY(option_word(arguments, OPTION_OUTPUT, NULL, &output));
    TRY(find_format(name, &format));
    TRY(source_kind_of(source.path, &kind));
    TRY(check_format_holds(format, source.path, kind));
    TRY(option_only_if(arguments, OPTION_IN, format->write == write_fdata, "--to fdata"));
    TRY(read_filter(arguments, kind, &source.filter));
    TRY(read_counts(arguments, kind, &source.filter));
    if (format->write == write_fdata && filter_is_set(&source.filter))
        return error_usage("fdata holds a whole profile, so the filters do not go with it");
    TRY(check_export_place(source.path, output));
    recording_pass_on_privacy(source.path);
    *status = EXIT_DONE;
    return format->write(&source, output);
}

const struct command export_command = {
    .name = "export",
    .summary = "write a recording in another tool's format",
    .usage = "graft export [REC] --to FORMAT -o OUT",
    .description = "The formats, by the kind of recording; a perf.data file counts as `samples`:\n"
                   "  counts, samples  fdata: a profile for BOLT; needs the recorded file\n"
                   "  counts           lcov: coverage; needs the recorded files, and their debug information\n"
                   "  calls            perfetto, chrome: timelines, for ui.perfetto.dev\n"
                   "  calls, samples   folded: stacks for flame graphs; pprof\n"
                   "  memory           drmemtrace: a folder, for DynamoRIO's tools; champsim: one thread, gzipped if "
                   "OUT ends in .gz",
    .example = "graft export graft.data --to lcov -o coverage.info && genhtml coverage.info -o coverage",
    .options = {{OPTION_TO, "one of those above"},
                {OPTION_OUTPUT, "the file to write"},
                {OPTION_IN, "for fdata: the file that it is of, with the symbols that BOLT will see"},
                {OPTION_SKIP, "for memory: leave out each thread's first N records, as `graft view` counts them"},
                {OPTION_LIMIT, "for memory: take only N records of each thread; 0 for all"},
                {OPTION_START_AFTER, "for memory: leave out each thread's first N instructions"},
                {OPTION_STOP_AFTER, "for memory: take only N instructions of each thread"},
                FILTER_OPTIONS},
    .max_operands = 1,
    .run = run,
};
