/* Keeps and shows a table of misses. */
#include "report/miss_table.h"

#include "base/numbers.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

#include <inttypes.h>
#include <string.h>

const struct level_name shown_levels[LEVELS] = {
    {LEVEL_L1I, "l1i", "L1I"},    {LEVEL_L1D, "l1d", "L1D"},    {LEVEL_L2, "l2", "L2"},       {LEVEL_LL, "ll", "LL"},
    {LEVEL_ITLB, "itlb", "ITLB"}, {LEVEL_DTLB, "dtlb", "DTLB"}, {LEVEL_STLB, "stlb", "STLB"},
};

const char *const miss_kind_names[MISS_KINDS] = {"cold", "capacity", "conflict", "coherence"};

struct miss_row *miss_table_add(struct miss_table *table, uint64_t key, const struct miss_counts *counts)
{
    uint64_t *number = map_at(&table->numbers, key & INT64_MAX);
    if (!*number) {
        vector_push(&table->rows, (struct miss_row){0});
        *number = table->rows.count;
    }
    struct miss_row *row = &table->rows.items[*number - 1];
    miss_counts_merge(&row->counts, counts);
    return row;
}

void miss_table_sort(struct miss_table *table)
{
    vector_for_each (row, &table->rows)
        row->rank = ~(row->counts.levels[LEVEL_L1I].all + row->counts.levels[LEVEL_L1D].all);
    vector_sort_by_key(&table->rows);
}

void miss_table_deinit(struct miss_table *table)
{
    vector_for_each (row, &table->rows) {
        free(row->label);
        json_decref(row->fields);
    }
    vector_deinit(&table->rows);
    map_deinit(&table->numbers);
}

static bool has_level(const struct miss_table *table, const struct machine_options *machine, enum level level)
{
    return machine->shapes[level].size && !(table->is_data_only && (level == LEVEL_L1I || level == LEVEL_ITLB));
}

static bool has_column(const struct miss_table *table, const struct machine_options *machine, enum level level)
{
    return has_level(table, machine, level) && level != LEVEL_STLB;
}

/* The split of the L1D misses follows their column. */
static void print_titles(const struct miss_table *table, const struct machine_options *machine)
{
    for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
        if (has_column(table, machine, name->level))
            printf(" %4s misses", name->title);
        if (name->level == LEVEL_L1D)
            printf(" (writes %s %s %s %s)", miss_kind_names[MISS_COLD], miss_kind_names[MISS_CAPACITY],
                   miss_kind_names[MISS_CONFLICT], miss_kind_names[MISS_COHERENCE]);
    }
}

static void print_share(const char *title, uint64_t part, uint64_t whole)
{
    if (part)
        printf(" %*.0f%%", (int)strlen(title) - 1, percent(part, whole));
    else
        printf(" %*s", (int)strlen(title), "-");
}

static void print_split(const struct level_misses *misses)
{
    print_share("(writes", misses->writes, misses->all);
    for (size_t kind = 0; kind < MISS_KINDS; kind++)
        print_share(miss_kind_names[kind], misses->kinds[kind], misses->all);
    putchar(' ');
}

static void print_row(const struct miss_table *table, const struct machine_options *machine, const struct miss_row *row,
                      int module_width)
{
    for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
        if (has_column(table, machine, name->level))
            printf(" %11" PRIu64, row->counts.levels[name->level].all);
        if (name->level == LEVEL_L1D)
            print_split(&row->counts.levels[LEVEL_L1D]);
    }
    char *label = printable(row->label);
    print_module(module_width, row->module ? row->module : "");
    puts(label);
    free(label);
}

void miss_table_print(const struct miss_table *table, const struct machine_options *machine, size_t limit)
{
    size_t shown = min_u64(limit, table->rows.count);
    int module_width = 0;
    if (!shown)
        return;
    for (const struct miss_row *row = table->rows.items; row < table->rows.items + shown; row++)
        module_width = widen_module_column(module_width, row->module ? row->module : "");
    putchar('\n');
    print_titles(table, machine);
    print_module_heading(module_width, table->title);
    for (size_t i = 0; i < shown; i++)
        print_row(table, machine, &table->rows.items[i], module_width);
    print_limit_note(shown, table->rows.count);
}

static void set_part(json_t *object, const char *prefix, const char *part, uint64_t count)
{
    struct short_text key;
    snprintf(key.letters, sizeof key.letters, "%s%s%smisses", prefix, part, *part ? "_" : "");
    json_object_set_new(object, key.letters, json_count(count));
}

void add_misses_json(json_t *object, const char *prefix, enum level level, const struct level_misses *misses)
{
    set_part(object, prefix, "", misses->all);
    if (is_tlb(level))
        return;
    set_part(object, prefix, "read", misses->all - misses->writes);
    set_part(object, prefix, "write", misses->writes);
    for (size_t kind = 0; kind < MISS_KINDS; kind++)
        set_part(object, prefix, miss_kind_names[kind], misses->kinds[kind]);
}

json_t *miss_table_json(const struct miss_table *table, const struct machine_options *machine, size_t limit)
{
    json_t *list = json_array();
    for (size_t number = 0; number < min_u64(limit, table->rows.count); number++) {
        const struct miss_row *row = &table->rows.items[number];
        json_t *object = json_copy(row->fields);
        for (const struct level_name *name = shown_levels; name < shown_levels + LEVELS; name++) {
            struct short_text prefix;
            snprintf(prefix.letters, sizeof prefix.letters, "%s_", name->key);
            if (has_level(table, machine, name->level))
                add_misses_json(object, prefix.letters, name->level, &row->counts.levels[name->level]);
        }
        json_array_append_new(list, object);
    }
    return list;
}
