/* Adds up a report's functions by module. It works on the report's JSON, so that it serves whatever figures a kind of
 * recording has. */
#include "report/module_totals.h"

#include "base/vector.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>

struct ranked_row {
    uint64_t key;
    json_t *row;
};

static uint64_t figure_of(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void add_function(json_t *rows_by_path, json_t *function)
{
    json_t *path = json_object_get(function, "module");
    if (!json_object_get(rows_by_path, json_string_value(path)))
        json_object_set_new(rows_by_path, json_string_value(path), json_pack("{sO}", "module", path));
    json_t *row = json_object_get(rows_by_path, json_string_value(path));
    const char *key;
    json_t *value;
    json_object_foreach (function, key, value)
        if (json_is_integer(value))
            json_object_set_new(row, key, json_count(figure_of(row, key) + figure_of(function, key)));
}

size_t add_module_totals(json_t *report, size_t limit)
{
    json_t *functions = json_object_get(report, "functions");
    json_t *rows_by_path = json_object();
    for (size_t i = 0; i < json_array_size(functions); i++)
        add_function(rows_by_path, json_array_get(functions, i));
    while (json_array_size(functions) > limit)
        json_array_remove(functions, json_array_size(functions) - 1);

    VECTOR(struct ranked_row) ranked = {0};
    const char *path;
    json_t *row;
    json_object_foreach (rows_by_path, path, row)
        vector_push(&ranked, (struct ranked_row){~figure_of(row, "instructions"), row});
    vector_sort_by_key(&ranked);
    json_t *modules = json_array();
    size_t count = ranked.count;
    for (size_t i = 0; i < count && i < limit; i++)
        json_array_append(modules, ranked.items[i].row);
    json_object_set_new(report, "modules", modules);
    vector_deinit(&ranked);
    json_decref(rows_by_path);
    return count;
}

/* Prints a row, or with `as_heading` the titles of its columns. */
static void print_row(json_t *row, uint64_t instructions, bool as_heading)
{
    const char *key;
    json_t *value;
    if (as_heading)
        printf("%7s", "share");
    else
        printf("%6.2f%%", percent(figure_of(row, "instructions"), instructions));
    json_object_foreach (row, key, value) {
        if (json_is_integer(value) && as_heading)
            printf(" %16s", key);
        else if (json_is_integer(value))
            printf(" %16" PRIu64, figure_of(row, key));
    }
    char *path = printable(as_heading ? "module" : json_string_value(json_object_get(row, "module")));
    printf("  %s\n", path);
    free(path);
}

void print_module_totals(const json_t *report, size_t count)
{
    const json_t *modules = json_object_get(report, "modules");
    uint64_t instructions = figure_of(report, "instructions");
    if (count)
        print_row(json_array_get(modules, 0), instructions, true);
    for (size_t i = 0; i < json_array_size(modules); i++)
        print_row(json_array_get(modules, i), instructions, false);
    print_limit_note(json_array_size(modules), count);
    printf("\n%" PRIu64 " instructions in %zu module%s\n", instructions, count, plural(count));
    if (figure_of(report, "lost"))
        printf("%" PRIu64 " lost; the report without --by module says what\n", figure_of(report, "lost"));
}
