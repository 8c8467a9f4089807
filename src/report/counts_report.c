/* Builds the rows of a `counts` report from each module's functions, and prints them as a table or as JSON. */
#include "report/counts_report.h"

#include "base/numbers.h"
#include "report/json.h"
#include "report/namer.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int compare_identities(const void *left, const void *right)
{
    const struct function_row *a = left;
    const struct function_row *b = right;
    int order = memcmp(&a->module->header.build_id, &b->module->header.build_id, sizeof(struct build_id));
    return order ? order : compare_u64(a->function.address, b->function.address);
}

static int compare_heat(const void *left, const void *right)
{
    int order = compare_u64(((const struct function_row *)right)->function.instructions,
                            ((const struct function_row *)left)->function.instructions);
    return order ? order : compare_identities(left, right);
}

static int compare_targets(const void *left, const void *right)
{
    const struct counted_target *a = left;
    const struct counted_target *b = right;
    return a->site.block != b->site.block ? compare_u64(a->site.block, b->site.block)
                                          : compare_u64(a->target, b->target);
}

static void combine_targets(struct counted_function *function)
{
    size_t kept = 0;
    vector_sort(&function->targets, compare_targets);
    vector_for_each (target, &function->targets) {
        if (kept && compare_targets(&function->targets.items[kept - 1], target) == 0)
            function->targets.items[kept - 1].count += target->count;
        else
            function->targets.items[kept++] = *target;
    }
    function->targets.count = kept;
}

static void add_to_row(struct counted_function *sum, const struct counted_function *more)
{
    sum->calls += more->calls;
    sum->instructions += more->instructions;
    sum->is_partial |= more->is_partial;
    sum->name = *sum->name ? sum->name : more->name;
    vector_for_each (block, &more->blocks) {
        struct counted_block *same = vector_floor(&sum->blocks, block->address);
        if (same && same->address == block->address)
            same->count += block->count;
    }
    vector_for_each (target, &more->targets)
        if (target->site.block < sum->blocks.count)
            vector_push(&sum->targets, *target);
}

/* Merges the rows that are the same function of the same build. */
static void combine_builds(struct counts_report *report)
{
    size_t kept = 0;
    vector_sort(&report->rows, compare_identities);
    vector_for_each (row, &report->rows) {
        if (kept && compare_identities(&report->rows.items[kept - 1], row) == 0) {
            add_to_row(&report->rows.items[kept - 1].function, &row->function);
            counted_function_deinit(&row->function);
        } else {
            report->rows.items[kept++] = *row;
        }
    }
    report->rows.count = kept;
}

/* Drops the partial functions that have no counts, and notes how many there were. */
static void drop_unseen_rows(struct counts_report *report)
{
    size_t kept = 0;
    vector_for_each (row, &report->rows) {
        if (row->function.is_partial && !row->function.calls && !row->function.instructions)
            counted_function_deinit(&row->function);
        else
            report->rows.items[kept++] = *row;
    }
    report->unseen_partial = report->rows.count - kept;
    report->rows.count = kept;
}

struct error *counts_report_init(const struct counts_recording *recording, struct counts_report *report)
{
    *report = (struct counts_report){.lost = recording->lost};
    vector_for_each (module, &recording->modules) {
        counted_function_vector functions = {0};
        struct error *error = module_read_run_or_partial(module, &functions);
        vector_for_each (function, &functions) {
            vector_push(&report->rows, (struct function_row){module, *function});
            report->instructions += function->instructions;
        }
        vector_deinit(&functions);
        TRY(error);
    }
    combine_builds(report);
    drop_unseen_rows(report);
    vector_for_each (row, &report->rows)
        combine_targets(&row->function);
    struct namer namer = {0};
    vector_for_each (row, &report->rows)
        row->name = namer_function(&namer, row->module->path, &row->module->header.build_id, row->function.address,
                                   row->function.name);
    namer_deinit(&namer);
    vector_sort(&report->rows, compare_heat);
    return NULL;
}

void counts_report_deinit(struct counts_report *report)
{
    vector_for_each (row, &report->rows) {
        counted_function_deinit(&row->function);
        free(row->name);
    }
    vector_deinit(&report->rows);
}

static void print_row(const struct function_row *row, uint64_t total, int module_width)
{
    char *shown = printable(row->name);
    printf("%6.2f%% %16" PRIu64 " %13" PRIu64, percent(row->function.instructions, total), row->function.instructions,
           row->function.calls);
    print_module(module_width, row->module->path);
    printf("%s%s\n", shown, row->function.is_partial ? " (partial)" : "");
    free(shown);
}

void counts_report_print(const struct counts_report *report, size_t limit)
{
    size_t shown = min_u64(limit, report->rows.count);
    int module_width = 0;
    for (size_t i = 0; i < shown; i++)
        module_width = widen_module_column(module_width, report->rows.items[i].module->path);
    printf("%7s %16s %13s", "share", "instructions", "calls");
    print_module_heading(module_width, "function");
    for (size_t i = 0; i < shown; i++)
        print_row(&report->rows.items[i], report->instructions, module_width);
    print_limit_note(shown, report->rows.count);
    printf("\n%" PRIu64 " instructions in %zu function%s\n", report->instructions, report->rows.count,
           plural(report->rows.count));
    if (report->unseen_partial)
        printf("%" PRIu64 " partial function%s with no counts may have run unseen\n", report->unseen_partial,
               plural(report->unseen_partial));
    if (report->lost)
        printf("%" PRIu64 " lost: processes that could not record, and indirect branches that found no room\n",
               report->lost);
}

static void add_details(json_t *object, const struct counted_function *function)
{
    json_t *blocks = json_array();
    json_t *targets = json_array();
    vector_for_each (block, &function->blocks)
        json_array_append_new(blocks, json_pack("{so so so so}", "address", json_address(block->address), "size",
                                                json_count(block->size), "instructions",
                                                json_count(block->instructions), "count", json_count(block->count)));
    vector_for_each (target, &function->targets)
        json_array_append_new(targets, json_pack("{so so so}", "block",
                                                 json_address(function->blocks.items[target->site.block].address),
                                                 "target", target->target ? json_address(target->target) : json_null(),
                                                 "count", json_count(target->count)));
    json_object_set_new(object, "blocks", blocks);
    json_object_set_new(object, "indirect_targets", targets);
}

static json_t *row_json(const struct function_row *row, bool with_blocks)
{
    const struct counted_function *function = &row->function;
    json_t *object =
        json_pack("{so so so so so sb}", "module", json_text(row->module->path), "name", json_text(row->name),
                  "address", json_address(function->address), "calls", json_count(function->calls), "instructions",
                  json_count(function->instructions), "partial", function->is_partial);
    if (with_blocks)
        add_details(object, function);
    return object;
}

json_t *counts_report_json(const struct counts_report *report, size_t limit, bool with_blocks)
{
    json_t *functions = json_array();
    for (size_t i = 0; i < min_u64(limit, report->rows.count); i++)
        json_array_append_new(functions, row_json(&report->rows.items[i], with_blocks));
    return json_pack("{ss so so so so}", "kind", "counts", "lost", json_count(report->lost), "unseen_partial",
                     json_count(report->unseen_partial), "instructions", json_count(report->instructions), "functions",
                     functions);
}

struct error *check_same_build(const struct module *module)
{
    struct image image;
    TRY(image_open(module->path, &image));
    struct build_id id = image_build_id(&image);
    image_close(&image);
    if (!build_ids_equal(&id, &module->header.build_id))
        return error_create("%s: is another build than the one recorded; put that one back, or record again",
                            module->path);
    return NULL;
}
