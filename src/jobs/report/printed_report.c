/* Joins the reader of each kind of recording to the code in report/ that prints it. */
#include "jobs/report/printed_report.h"

#include "report/counts_report.h"
#include "report/json.h"
#include "report/memory_report.h"
#include "report/memory_view.h"

struct error *report_counts(const struct recording_source *source, const struct report_options *options)
{
    struct counts_recording recording = {0};
    struct counts_report report = {0};
    struct error *error = counts_recording_add_folder(&recording, source->path);
    if (!error)
        error = counts_report_init(&recording, &report);
    if (!error && options->as_json)
        json_print(counts_report_json(&report, options->view.limit, options->has_blocks));
    else if (!error)
        counts_report_print(&report, options->view.limit);
    counts_report_deinit(&report);
    counts_recording_deinit(&recording);
    return error;
}

struct error *report_call_tree(const struct recording_source *source, const struct report_options *options)
{
    struct call_tree tree;
    struct error *error = read_call_tree(source, options->kind, &tree);
    if (!error && options->as_json)
        json_print(call_tree_json(&tree, &options->view));
    else if (!error)
        call_tree_print(&tree, &options->view);
    call_tree_deinit(&tree);
    return error;
}

struct error *view_trace(const struct recording_source *source, const struct view_options *options)
{
    struct open_trace opened;
    struct error *error = open_trace(source, &opened);
    if (!error)
        error = print_timeline(opened.trace, options);
    if (!error && !options->slowest && options->limit == UINT64_MAX && fflush(stdout) == 0)
        note_what_was_filtered(source, &opened.tree);
    return close_trace(&opened, error);
}

struct error *view_memory(const struct recording_source *source, const struct view_options *options)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording, error ? error : print_memory_records(&recording, options));
}

struct error *report_memory(const struct recording_source *source, const struct report_options *options)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording,
                        error ? error : print_memory_report(&recording, options->view.limit, options->as_json));
}
