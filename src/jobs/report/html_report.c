/* Gathers the data of an HTML report. report/page has the scripts that draw it. */
#include "jobs/report/html_report.h"

#include "base/files/file.h"
#include "base/numbers.h"
#include "jobs/files/overwriting.h"
#include "jobs/report/preview.h"
#include "jobs/report/simulate.h"
#include "report/json.h"
#include "report/page/flame_graph.h"
#include "report/page/imbalance_table.h"
#include "report/page/timeline_chart.h"

#include <string.h>

enum {
    MAX_OPTIMIZED_MODULES = 8 /* since each takes as long as `graft optimize` */
};

struct ranked_module {
    uint64_t rank;
    const struct module *module;
};

typedef VECTOR(struct ranked_module) ranked_module_vector;

/* Lists one module for each build that ran, the busiest first. */
static ranked_module_vector rank_modules(const struct counts_report *report)
{
    ranked_module_vector modules = {0};
    vector_for_each (row, &report->rows) {
        size_t i = 0;
        while (i < modules.count &&
               !build_ids_equal(&modules.items[i].module->header.build_id, &row->module->header.build_id))
            i++;
        if (i == modules.count)
            vector_push(&modules, (struct ranked_module){UINT64_MAX, row->module});
        modules.items[i].rank -= row->function.instructions;
    }
    vector_sort_by_key(&modules);
    return modules;
}

static struct error *add_heat_map(const struct recording_source *source, const struct counts_report *report,
                                  const struct module *module, json_t *maps)
{
    struct new_layout layout = {0};
    json_t *map = NULL;
    if (json_array_size(maps) < MAX_OPTIMIZED_MODULES)
        new_layout_init(source, module, &layout);
    else
        layout.obstacle = error_create("only the %d busiest files are laid out", MAX_OPTIMIZED_MODULES);
    struct error *error = heat_map_json(report, module, &layout, &map);
    if (!error)
        json_array_append_new(maps, map);
    new_layout_deinit(&layout);
    return error_about(source->path, error);
}

static struct error *add_heat_maps(const struct recording_source *source, const struct counts_report *report,
                                   json_t *data)
{
    ranked_module_vector modules = rank_modules(report);
    json_t *maps = json_array();
    struct error *error = NULL;
    for (size_t i = 0; !error && i < modules.count; i++)
        error = add_heat_map(source, report, modules.items[i].module, maps);
    json_object_set_new(data, "maps", maps);
    vector_deinit(&modules);
    return error;
}

struct error *fill_html_with_counts(const struct recording_source *source, const struct html_options *options,
                                    json_t *data)
{
    (void)options;
    struct counts_recording recording = {0};
    struct counts_report report = {0};
    struct error *error = counts_recording_add_folder(&recording, source->path);
    if (!error)
        error = counts_report_init(&recording, &report);
    if (!error) {
        json_object_set_new(data, "report", counts_report_json(&report, SIZE_MAX, false));
        error = add_heat_maps(source, &report, data);
    }
    counts_report_deinit(&report);
    counts_recording_deinit(&recording);
    return error;
}

/* Reads the recording again, now that `whole`, its tree, tells how long it is. */
static struct error *add_timeline(const struct recording_source *source, const struct call_tree *whole,
                                  enum grouping grouping, json_t *data)
{
    struct recording_source quiet = *source;
    struct open_trace opened;
    struct slices slices = {0};
    quiet.listener = NULL;
    struct error *error = open_trace(&quiet, &opened);
    if (!error)
        error = whole->kind == RECORDING_CALLS ? slice_calls(opened.trace, whole, &slices)
                                               : slice_samples(&opened.samples, whole, &slices);
    if (!error)
        json_object_set_new(data, "timeline", timeline_chart_json(opened.trace, &slices, whole, grouping));
    slices_deinit(&slices);
    return close_trace(&opened, error);
}

/* Each step merges more of the tree's threads, so their order matters. */
static void add_stacks(struct call_tree *tree, enum grouping grouping, json_t *data)
{
    json_object_set_new(data, "imbalance", imbalance_table_json(tree));
    json_object_set_new(data, "flame", flame_graph_json(tree, grouping));
    call_tree_group(tree, GROUP_ALL); /* so that the report does not list the imbalance again */
    json_object_set_new(data, "report", call_tree_json(tree, &(struct tree_view){.limit = SIZE_MAX}));
}

/* Lists sentences on what was left out on purpose. */
static json_t *left_out_json(const struct call_tree *tree, const struct filter *filter)
{
    json_t *lines = json_array();
    char *by_options = describe_left_out(&tree->left_out);
    for (char *rest = by_options; rest && *rest;)
        json_array_append_new(lines, json_text(strsep(&rest, "\n")));
    free(by_options);
    if (filter_is_set(filter)) {
        char *text = describe_filtered(tree, filter);
        json_array_append_new(lines, json_text(text));
        free(text);
    }
    return lines;
}

struct error *fill_html_with_stacks(const struct recording_source *source, const struct html_options *options,
                                    json_t *data)
{
    struct call_tree tree;
    struct error *error = read_call_tree(source, options->kind, &tree);
    call_tree_finish(&tree);
    if (!error && !tree.lacks_times && !tree.left_out.options.is_summary)
        error = add_timeline(source, &tree, options->grouping, data);
    if (!error)
        add_stacks(&tree, options->grouping, data);
    if (!error)
        json_object_set_new(data, "left_out", left_out_json(&tree, &source->filter));
    call_tree_deinit(&tree);
    return error;
}

struct error *fill_html_with_memory(const struct recording_source *source, const struct html_options *options,
                                    json_t *data)
{
    return add_memory_to_html(source, &options->machine, data);
}

struct error *prepare_html_report(const char *recording, const char *output)
{
    char *folder = path_folder(output);
    bool is_input = file_is_same(recording, output) || file_is_same(recording, folder);
    free(folder);
    if (is_input)
        return error_create("%s: is the recording or lies in it; put the report elsewhere", output);
    TRY(check_export_place(recording, output));
    TRY(file_check_writable(output));
    recording_pass_on_privacy(recording);
    return NULL;
}

struct error *save_html_report(enum page page, json_t *data, const char *output)
{
    byte_buffer html = {0};
    format_html_report(page, data, &html);
    struct error *error = file_write(output, buffer_span(&html, 0), file_default_mode());
    vector_deinit(&html);
    json_decref(data);
    return error;
}

struct error *write_html_report(const struct recording_source *source, const struct html_options *options,
                                html_filler *fill)
{
    TRY(prepare_html_report(source->path, options->output));
    json_t *data = json_pack("{so}", "recording", json_text(source->path));
    struct error *error = fill(source, options, data);
    if (!error)
        return save_html_report(page_of_kind(options->kind), data, options->output);
    json_decref(data);
    return error;
}
