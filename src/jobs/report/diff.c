/* Reads both sides, recognizes unnamed functions where both builds are still at hand, and shows the diff. */
#include "jobs/report/diff.h"

#include "jobs/files/input.h"
#include "jobs/report/html_report.h"
#include "report/counts_report.h"
#include "report/json.h"
#include "report/memory_report.h"
#include "report/page/diff_graph.h"
#include "rewrite/profile/saved/recognize.h"

struct error *read_side_of_counts(const struct recording_source *source, enum recording_kind kind,
                                  struct diff_side *side)
{
    struct counts_recording recording = {0};
    struct counts_report report = {0};
    struct error *error = counts_recording_add_folder(&recording, source->path);
    if (!error)
        error = counts_report_init(&recording, &report);
    if (!error)
        side->report = counts_report_json(&report, SIZE_MAX, false);
    side->tree.kind = kind;
    vector_for_each (module, &recording.modules)
        call_tree_module(&side->tree, module->path, &module->header.build_id);
    counts_report_deinit(&report);
    counts_recording_deinit(&recording);
    return error;
}

struct error *read_side_of_stacks(const struct recording_source *source, enum recording_kind kind,
                                  struct diff_side *side)
{
    TRY(read_call_tree(source, kind, &side->tree));
    side->report = call_tree_json(&side->tree, &(struct tree_view){.limit = SIZE_MAX});
    return NULL;
}

struct error *read_side_of_memory(const struct recording_source *source, enum recording_kind kind,
                                  struct diff_side *side)
{
    struct memory_recording recording;
    struct error *error = open_memory(source, &recording);
    if (!error)
        error = memory_report_json(&recording, SIZE_MAX, &side->report);
    side->tree.kind = kind;
    vector_for_each (module, &recording.modules)
        call_tree_module(&side->tree, (*module)->code.path, &(*module)->code.id);
    return close_memory(&recording, error);
}

/* A recorded file, loaded again. */
struct build {
    struct image image;
    struct program program;
};

/* Returns false if the file is gone, or has been replaced by another build. */
static bool build_load(const struct tree_module *module, struct build *build)
{
    struct error *error = open_input(module->path, &build->image);
    if (!error) {
        struct build_id id = image_build_id(&build->image);
        error = build_ids_equal(&id, &module->id) ? program_load(&build->image, &build->program)
                                                  : error_create("is another build");
        if (error)
            image_close(&build->image);
    }
    bool is_loaded = !error;
    error_destroy(error);
    return is_loaded;
}

static void build_deinit(struct build *build)
{
    program_deinit(&build->program);
    image_close(&build->image);
}

/* Named functions are looked for too, since their neighbours are found through them. */
static void recognize_unnamed(const struct diff_side *old, const struct pairing *pairing, struct module_pair *pair)
{
    address_vector addresses = {0};
    bool has_unnamed = false;
    for (size_t i = 0; i < json_array_size(side_rows(old)); i++) {
        struct function_identity function = identity_of_row(json_array_get(side_rows(old), i));
        if (pair_of_function(pairing, SIDE_OLD, function) != pair)
            continue;
        vector_push(&addresses, function.address);
        has_unnamed |= is_unnamed(function);
    }
    addresses_sort_unique(&addresses);
    struct build builds[SIDES];
    if (has_unnamed && build_load(pair->modules[SIDE_OLD], &builds[SIDE_OLD])) {
        if (build_load(pair->modules[SIDE_NEW], &builds[SIDE_NEW])) {
            recognize_functions(&builds[SIDE_OLD].program, &addresses, &builds[SIDE_NEW].program, &pair->new_addresses);
            build_deinit(&builds[SIDE_NEW]);
        }
        build_deinit(&builds[SIDE_OLD]);
    }
    vector_deinit(&addresses);
}

static struct error *write_html(const struct diff *diff, const char *output)
{
    json_t *measures = json_array();
    for (const struct measure *measure = diff->measures; measure->key; measure++)
        json_array_append_new(measures, json_pack("{ss ss sb}", "key", measure->key, "title", measure->title, "is_time",
                                                  measure->is_time));
    return save_html_report(PAGE_DIFF,
                            json_pack("{so so so}", "report", diff_json(diff, SIZE_MAX), "measures", measures, "flame",
                                      diff_graph_json(diff)),
                            output);
}

static struct error *show_diff(const struct diff_side sides[SIDES], const struct diff_options *options)
{
    struct pairing pairing;
    struct diff diff;
    struct error *error = NULL;
    pairing_init(sides, &pairing);
    vector_for_each (pair, &pairing.pairs)
        if (pair_spans_builds(pair))
            recognize_unnamed(&sides[SIDE_OLD], &pairing, pair);
    diff_init(sides, &pairing, &diff);
    if (options->html)
        error = write_html(&diff, options->html);
    else if (options->as_json)
        json_print(diff_json(&diff, options->limit));
    else
        diff_print(&diff, options->limit);
    diff_deinit(&diff);
    pairing_deinit(&pairing);
    return error;
}

struct error *diff_recordings(const struct recording_source sources[SIDES], const struct diff_options *options,
                              side_reader *read_side)
{
    struct diff_side sides[SIDES] = {{sources[SIDE_OLD].path}, {sources[SIDE_NEW].path}};
    struct error *error = NULL;
    for (enum side side = 0; options->html && side < SIDES; side++)
        TRY(prepare_html_report(sources[side].path, options->html));
    for (enum side side = 0; !error && side < SIDES; side++)
        error = read_side(&sources[side], options->kind, &sides[side]);
    if (!error)
        error = show_diff(sides, options);
    for (enum side side = 0; side < SIDES; side++) {
        json_decref(sides[side].report);
        call_tree_deinit(&sides[side].tree);
    }
    return error;
}
