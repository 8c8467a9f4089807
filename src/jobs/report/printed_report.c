/* Joins the reader of each kind of recording to the code in report/ that prints it. */
#include "jobs/report/printed_report.h"

#include "report/counts_report.h"
#include "report/json.h"
#include "report/memory_report.h"
#include "report/memory_view.h"
#include "report/module_totals.h"
#include "report/sample_tables.h"

/* Shows the modules of a report that has all its functions, and releases it. */
static void print_modules(json_t *report, const struct report_options *options)
{
    size_t count = add_module_totals(report, options->view.limit);
    if (options->as_json)
        json_print(json_incref(report));
    else
        print_module_totals(report, count);
    json_decref(report);
}

struct error *report_counts(const struct recording_source *source, const struct report_options *options)
{
    struct counts_recording recording = {0};
    struct counts_report report = {0};
    struct error *error = counts_recording_add_folder(&recording, source->path);
    if (!error)
        error = counts_report_init(&recording, &report);
    if (!error && options->view.shows_modules)
        print_modules(counts_report_json(&report, SIZE_MAX, options->has_blocks), options);
    else if (!error && options->as_json)
        json_print(counts_report_json(&report, options->view.limit, options->has_blocks));
    else if (!error)
        counts_report_print(&report, options->view.limit);
    counts_report_deinit(&report);
    counts_recording_deinit(&recording);
    return error;
}

static bool any_function_matches(const struct call_tree *tree, const regex_t *pattern)
{
    struct function_matcher matcher = {pattern};
    bool matches = false;
    vector_for_each (node, &tree->nodes)
        matches |= node->parent != NO_INDEX && function_matches(&matcher, tree, node->function);
    function_matcher_deinit(&matcher);
    return matches;
}

static void print_tree_text(const struct recording_source *source, struct call_tree *tree, const struct tree_view *view)
{
    (view->shows_lines ? print_line_report : call_tree_print)(tree, view);
    char *filtered = describe_filtered(tree, &source->filter);
    if (filter_is_set(&source->filter))
        puts(filtered);
    free(filtered);
}

struct error *report_call_tree(const struct recording_source *source, const struct report_options *options)
{
    struct call_tree tree;
    struct error *error = read_call_tree(source, options->kind, &tree);
    if (!error && options->view.callers_of && !any_function_matches(&tree, options->view.callers_of))
        source->listener->warn("%s: nothing matches --callers; `graft report --limit 0` lists the functions",
                               source->path);
    if (!error && options->as_json)
        json_print((options->view.shows_lines ? line_report_json : call_tree_json)(&tree, &options->view));
    else if (!error)
        print_tree_text(source, &tree, &options->view);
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

static struct error *print_memory(struct memory_recording *recording, const struct report_options *options)
{
    json_t *report;
    if (!options->view.shows_modules)
        return print_memory_report(recording, options->view.limit, options->as_json);
    TRY(memory_report_json(recording, SIZE_MAX, &report));
    print_modules(report, options);
    return NULL;
}

struct error *report_memory(const struct recording_source *source, const struct report_options *options)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    return close_memory(&recording, error ? error : print_memory(&recording, options));
}
