/* Shows source lines, inlined functions and waits, as tables and as JSON. */
#include "report/sample_tables.h"

#include "base/numbers.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SIDE_TABLE_ROWS = 10, /* the most that are printed of a table beside the main one, unless all are wanted */
    WAIT_CALLERS = 6,
};

static uint64_t running_of(const struct function_total *row)
{
    return row->total - row->off_cpu.waiting - row->off_cpu.runnable;
}

static void print_samples(const struct call_tree *tree, uint64_t count)
{
    if (tree->period)
        printf(" %11s", duration_text(count * tree->period).letters);
    else
        printf(" %11" PRIu64, count);
}

void print_state_titles(const struct call_tree *tree)
{
    if (tree->is_wall)
        printf(" %11s %11s %11s", "running", "waiting", "runnable");
}

void print_states(const struct call_tree *tree, const struct function_total *row)
{
    if (!tree->is_wall)
        return;
    print_samples(tree, running_of(row));
    print_samples(tree, row->off_cpu.waiting);
    print_samples(tree, row->off_cpu.runnable);
}

void add_state_keys(const struct call_tree *tree, const struct function_total *row, json_t *object)
{
    if (tree->is_wall)
        json_object_update_new(object, json_pack("{so so so}", "running_ns", json_count(running_of(row) * tree->period),
                                                 "waiting_ns", json_count(row->off_cpu.waiting * tree->period),
                                                 "runnable_ns", json_count(row->off_cpu.runnable * tree->period)));
}

static void print_text(const char *prefix, const char *text)
{
    char *shown = printable(text);
    printf("%s%s", prefix, shown);
    free(shown);
}

static void print_rows(const struct call_tree *tree, const function_total_vector *rows, size_t limit, const char *title)
{
    size_t count = min_u64(rows->count, limit);
    int module_width = 0;
    for (size_t i = 0; i < count; i++)
        module_width = widen_module_column(module_width, call_tree_module_path(tree, rows->items[i].function));
    printf("%7s %11s %7s %11s %11s", "share", "self", "share", "total", "samples");
    print_state_titles(tree);
    print_module_heading(module_width, title);
    for (const struct function_total *row = rows->items; row < rows->items + count; row++) {
        const struct tree_function *function = &tree->functions.items[row->function];
        printf("%6.2f%%", percent(row->self, tree->total));
        print_samples(tree, row->self);
        printf(" %6.2f%%", percent(row->total, tree->total));
        print_samples(tree, row->total);
        printf(" %11" PRIu64, row->self);
        print_states(tree, row);
        print_module(module_width, call_tree_module_path(tree, row->function));
        if (function->file) {
            print_text("", function->file);
            printf(":%u", function->line);
        }
        print_text(function->file ? " in " : "", function->name);
        putchar('\n');
    }
    print_limit_note(count, rows->count);
    putchar('\n');
}

static json_t *rows_json(const struct call_tree *tree, const function_total_vector *rows, size_t limit)
{
    json_t *list = json_array();
    for (size_t i = 0; i < min_u64(rows->count, limit); i++) {
        const struct function_total *row = &rows->items[i];
        const struct tree_function *function = &tree->functions.items[row->function];
        json_t *object = json_pack(
            "{so so so so so so}", "module", json_text(call_tree_module_path(tree, row->function)), "name",
            json_text(function->name), "self_samples", json_count(row->self), "total_samples", json_count(row->total),
            "self_ns", json_count(row->self * tree->period), "total_ns", json_count(row->total * tree->period));
        if (tree->keeps_lines)
            json_object_update_new(object, json_pack("{so so}", "file",
                                                     function->file ? json_text(function->file) : json_null(), "line",
                                                     function->file ? json_count(function->line) : json_null()));
        json_object_set_new(object, "inlined", json_boolean(function->is_inlined));
        add_state_keys(tree, row, object);
        json_array_append_new(list, object);
    }
    return list;
}

static function_total_vector inlined_totals(const struct call_tree *tree)
{
    function_total_vector rows = call_tree_source_totals(tree, NO_INDEX);
    size_t kept = 0;
    vector_for_each (row, &rows)
        if (tree->functions.items[row->function].is_inlined)
            rows.items[kept++] = *row;
    rows.count = kept;
    return rows;
}

struct wait {
    uint64_t order; /* the sort key: ~weight */
    uint32_t node;  /* the function that waited, under its stack */
};

typedef VECTOR(struct wait) wait_vector;

static wait_vector find_waits(const struct call_tree *tree)
{
    wait_vector waits = {0};
    vector_for_each (node, &tree->nodes)
        if (node->parent != NO_INDEX && node->self && tree->functions.items[node->function].state == SAMPLE_WAITING)
            vector_push(&waits, (struct wait){~node->self, node->parent});
    vector_sort_by_key(&waits);
    return waits;
}

static void print_waits(const struct call_tree *tree, size_t limit)
{
    wait_vector waits = find_waits(tree);
    if (!waits.count)
        return;
    printf("Where threads waited:\n%7s %11s  function < its callers\n", "share", "waiting");
    for (size_t i = 0; i < min_u64(waits.count, limit); i++) {
        printf("%6.2f%%", percent(~waits.items[i].order, tree->total));
        print_samples(tree, ~waits.items[i].order);
        const struct tree_node *node = &tree->nodes.items[waits.items[i].node];
        for (size_t depth = 0; node->parent != NO_INDEX && depth <= WAIT_CALLERS; depth++) {
            print_text(depth ? " < " : "  ", tree->functions.items[node->function].name);
            node = &tree->nodes.items[node->parent];
        }
        puts(node->parent == NO_INDEX ? "" : " < ...");
    }
    print_limit_note(min_u64(waits.count, limit), waits.count);
    putchar('\n');
    vector_deinit(&waits);
}

static json_t *waits_json(const struct call_tree *tree, size_t limit)
{
    wait_vector waits = find_waits(tree);
    json_t *list = json_array();
    for (size_t i = 0; i < min_u64(waits.count, limit); i++) {
        json_t *stack = json_array();
        for (const struct tree_node *node = &tree->nodes.items[waits.items[i].node]; node->parent != NO_INDEX;
             node = &tree->nodes.items[node->parent])
            json_array_append_new(stack, json_text(tree->functions.items[node->function].name));
        json_array_append_new(
            list, json_pack("{so so}", "waiting_ns", json_count(~waits.items[i].order * tree->period), "stack", stack));
    }
    vector_deinit(&waits);
    return list;
}

static struct function_total whole_of(const struct call_tree *tree)
{
    return (struct function_total){.total = tree->total,
                                   .off_cpu = tree->nodes.count ? tree->nodes.items[0].off_cpu : (struct off_cpu){0}};
}

static void print_state_sums(const struct call_tree *tree)
{
    struct function_total whole = whole_of(tree);
    double period = (double)tree->period / 1e9;
    if (tree->is_wall)
        printf("Threads ran for %.3f s, waited for %.3f s, and were runnable but had no CPU for %.3f s.\n",
               (double)running_of(&whole) * period, (double)whole.off_cpu.waiting * period,
               (double)whole.off_cpu.runnable * period);
}

void print_sample_tables(const struct call_tree *tree, size_t limit)
{
    function_total_vector inlined = inlined_totals(tree);
    limit = limit == SIZE_MAX ? limit : min_u64(limit, SIDE_TABLE_ROWS);
    if (inlined.count) {
        puts("Inlined code, which also counts for the functions that hold it:");
        print_rows(tree, &inlined, limit, "inlined function");
    }
    vector_deinit(&inlined);
    print_waits(tree, limit);
    print_state_sums(tree);
}

void add_sample_tables(const struct call_tree *tree, size_t limit, json_t *report)
{
    function_total_vector inlined = inlined_totals(tree);
    struct function_total whole = whole_of(tree);
    json_object_set_new(report, "inlined_functions", rows_json(tree, &inlined, limit));
    vector_deinit(&inlined);
    add_state_keys(tree, &whole, report);
    if (tree->is_wall)
        json_object_set_new(report, "waits", waits_json(tree, limit));
}

/* The samples in code of files that have no source line for it. */
static uint64_t count_without_lines(const struct call_tree *tree, const function_total_vector *rows)
{
    uint64_t count = 0;
    vector_for_each (row, rows)
        if (!tree->functions.items[row->function].file && call_tree_module_path(tree, row->function)[0] == '/')
            count += row->self;
    return count;
}

void print_line_report(struct call_tree *tree, const struct tree_view *view)
{
    call_tree_group(tree, GROUP_ALL);
    function_total_vector rows = call_tree_source_totals(tree, NO_INDEX);
    uint64_t without_lines = count_without_lines(tree, &rows);
    print_rows(tree, &rows, view->limit, "line");
    print_state_sums(tree);
    printf("%" PRIu64 " sample%s\n", tree->total, plural(tree->total));
    if (without_lines)
        printf("%" PRIu64 " without a source line; build with -g, or install the debug files\n", without_lines);
    if (tree->lost)
        printf("%" PRIu64 " lost\n", tree->lost);
    vector_deinit(&rows);
}

json_t *line_report_json(struct call_tree *tree, const struct tree_view *view)
{
    call_tree_group(tree, GROUP_ALL);
    function_total_vector rows = call_tree_source_totals(tree, NO_INDEX);
    struct function_total whole = whole_of(tree);
    json_t *report =
        json_pack("{ss so so so so so}", "kind", "samples", "lost", json_count(tree->lost), "samples",
                  json_count(tree->total), "period_ns", json_count(tree->period), "samples_without_lines",
                  json_count(count_without_lines(tree, &rows)), "lines", rows_json(tree, &rows, view->limit));
    json_object_set_new(report, "filtered", json_count(tree->filtered.seen - tree->filtered.kept));
    add_state_keys(tree, &whole, report);
    vector_deinit(&rows);
    return report;
}
