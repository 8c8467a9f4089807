/* Names the place of a step, and keeps and prints the tables of figures. */
#include "report/attribution.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>

enum {
    FIGURE_WIDTH = 13
};

char *instruction_name(struct step_place place)
{
    bool is_before = place.address < place.function; /* a cold fragment may lie before its function */
    char *function = readable_name(place.name, place.function);
    char *name = text_format("%s%c0x%" PRIx64, function, is_before ? '-' : '+',
                             is_before ? place.function - place.address : place.address - place.function);
    free(function);
    return name;
}

json_t *function_json(struct step_place place)
{
    char *name = readable_name(place.name, place.function);
    json_t *object = json_pack("{so so so}", "module", json_text(place.code->path), "name", json_text(name), "address",
                               json_address(place.function));
    free(name);
    return object;
}

json_t *instruction_json(struct step_place place)
{
    const struct traced_line *line = line_of_place(place);
    char *name = readable_name(place.name, place.function);
    json_t *object =
        json_pack("{so so so sI}", "module", json_text(place.code->path), "address", json_address(place.address),
                  "function", json_text(name), "offset", (json_int_t)(place.address - place.function));
    if (line)
        json_object_update_new(object,
                               json_pack("{so so}", "file", json_text(line->file), "line", json_count(line->line)));
    free(name);
    return object;
}

uint64_t *figures_of_function(struct figure_table *table, struct step_place place)
{
    uint64_t *number = map_at(&table->numbers, code_key(place.code, place.function));
    if (!*number) {
        vector_push(&table->rows, (struct figure_row){.place = place});
        *number = table->rows.count;
    }
    return table->rows.items[*number - 1].figures;
}

void figure_table_sort(struct figure_table *table, size_t count)
{
    vector_for_each (row, &table->rows) {
        row->rank = UINT64_MAX;
        for (size_t i = 0; i < count; i++)
            row->rank -= row->figures[i];
    }
    vector_sort_by_key(&table->rows);
}

void figure_table_deinit(struct figure_table *table)
{
    vector_deinit(&table->rows);
    map_deinit(&table->numbers);
}

static void print_subject(const struct figure_row *row, int module_width)
{
    char *name = readable_name(row->place.name, row->place.function);
    char *subject = printable(name);
    print_module(module_width, row->place.code->path);
    puts(subject);
    free(subject);
    free(name);
}

void figure_table_print(const struct figure_table *table, const char *const titles[MAX_FIGURES], size_t limit)
{
    size_t shown = min_u64(limit, table->rows.count);
    int module_width = 0;
    if (!shown)
        return;
    for (size_t i = 0; i < shown; i++)
        module_width = widen_module_column(module_width, table->rows.items[i].place.code->path);
    putchar('\n');
    for (size_t i = 0; i < MAX_FIGURES; i++)
        if (titles[i])
            printf(" %*s", FIGURE_WIDTH, titles[i]);
    print_module_heading(module_width, "function");
    for (const struct figure_row *row = table->rows.items; row < table->rows.items + shown; row++) {
        for (size_t i = 0; i < MAX_FIGURES; i++)
            if (titles[i])
                printf(" %*" PRIu64, FIGURE_WIDTH, row->figures[i]);
        print_subject(row, module_width);
    }
    print_limit_note(shown, table->rows.count);
}

json_t *figure_table_json(const struct figure_table *table, const char *const keys[MAX_FIGURES], size_t limit)
{
    json_t *list = json_array();
    for (size_t number = 0; number < min_u64(limit, table->rows.count); number++) {
        const struct figure_row *row = &table->rows.items[number];
        json_t *object = function_json(row->place);
        for (size_t i = 0; i < MAX_FIGURES; i++)
            if (keys[i])
                json_object_set_new(object, keys[i], json_count(row->figures[i]));
        json_array_append_new(list, object);
    }
    return list;
}
