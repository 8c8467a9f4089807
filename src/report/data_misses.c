/* Names the owners of data, and puts their counts in tables. */
#include "report/data_misses.h"

#include "base/files/path.h"
#include "base/memory.h"
#include "report/json.h"
#include "report/names.h"

#include <inttypes.h>

const char *const data_kind_names[DATA_KINDS] = {"global", "heap", "stack", "other"};

char *data_owner_name(const struct data_owner *owner)
{
    if (owner->name)
        return readable_name(owner->name, owner->address);
    if (owner->kind == DATA_STACK)
        return text_format("stack of thread %" PRIu32, owner->thread.thread);
    const struct function_range *range = traced_code_function_at(&owner->module->code, owner->address);
    return readable_name(range ? range->name : NULL, range ? range->function : owner->address);
}

char *data_place_field(struct data_place place)
{
    byte_buffer name = {0};
    bool is_found = find_field(place.owner->data, place.owner->type, place.offset, &name) != NO_FIELD && name.count;
    buffer_u8(&name, '\0');
    if (!is_found)
        vector_deinit(&name);
    return (char *)name.items;
}

/* The source line of an allocation site; its file is NULL if it has none. A call through a pointer is no site of the
 * module's description, but may have a line all the same. */
static struct traced_line line_of_site(const struct data_owner *owner)
{
    if (owner->site)
        return (struct traced_line){owner->address, owner->site->file, owner->site->line};
    traced_code_read_lines(&owner->module->code);
    const struct traced_line *line = vector_floor(&owner->module->code.lines, owner->address);
    return line ? *line : (struct traced_line){0};
}

char *data_owner_label(const struct data_owner *owner)
{
    char *name = data_owner_name(owner);
    if (owner->kind != DATA_HEAP || !owner->module)
        return name;
    struct traced_line line = line_of_site(owner);
    char *label = line.file ? text_format("%s (%s:%" PRIu32 ")", name, path_base_name(line.file), line.line)
                            : text_format("%s (0x%" PRIx64 ")", name, owner->address);
    free(name);
    return label;
}

static const char *module_of(const struct data_owner *owner)
{
    return owner->module ? owner->module->code.path : NULL;
}

json_t *data_site_json(const struct data_owner *owner)
{
    if (owner->kind != DATA_HEAP || !owner->module)
        return NULL;
    struct traced_line line = line_of_site(owner);
    json_t *site = json_pack("{so}", "address", json_address(owner->address));
    if (line.file)
        json_object_update_new(site, json_pack("{so so}", "file", json_text(line.file), "line", json_count(line.line)));
    return site;
}

static json_t *owner_json(const struct data_owner *owner)
{
    char *name = data_owner_name(owner);
    json_t *object = json_pack("{so ss so so}", "name", json_text(name), "kind", data_kind_names[owner->kind],
                               "bytes_read", json_count(owner->bytes[0]), "bytes_written", json_count(owner->bytes[1]));
    free(name);
    if (owner->module)
        json_object_set_new(object, "module", json_text(module_of(owner)));
    if (owner->type != NO_TYPE)
        json_object_set_new(object, "type", json_text(owner->data->types.items[owner->type - 1].name));
    if (owner->kind == DATA_GLOBAL)
        json_object_update_new(object, json_pack("{so so sb}", "address", json_address(owner->address), "size",
                                                 json_count(owner->size), "is_thread_local", owner->is_thread_local));
    if (owner->kind == DATA_HEAP)
        json_object_update_new(object, json_pack("{so so so*}", "blocks", json_count(owner->blocks), "bytes_allocated",
                                                 json_count(owner->size), "site", data_site_json(owner)));
    if (owner->kind == DATA_STACK)
        json_object_set_new(object, "thread", json_count(owner->thread.thread));
    return object;
}

/* Adds a row for each of the owner's fields that has missed. */
static void add_fields(struct miss_table *table, struct data_owner *owner)
{
    char *label = owner->fields.count ? data_owner_label(owner) : NULL;
    vector_for_each (field, &owner->fields) {
        char *name = field->offset == NO_FIELD ? NULL : data_place_field((struct data_place){owner, field->offset});
        struct miss_row *row = miss_table_add(table, table->rows.count, &field->counts);
        row->module = module_of(owner);
        row->label = text_format("%s in %s", name ? name : "(padding)", label);
        row->fields = json_pack("{so so*}", "name", json_text(name ? name : "(padding)"), "offset",
                                name ? json_count(field->offset) : NULL);
        free(name);
    }
    free(label);
}

static json_t *fields_json(struct data_owner *owner, const struct machine_options *machine)
{
    struct miss_table table = {.is_data_only = true};
    add_fields(&table, owner);
    miss_table_sort(&table);
    json_t *fields = miss_table_json(&table, machine, SIZE_MAX);
    miss_table_deinit(&table);
    return fields;
}

/* Leaves out the owners that were never touched. The row of the instructions is there for the levels that they share
 * with data, so that each column adds up to its total. Only JSON lists the fields within their owner's row. */
static struct miss_table owner_table(struct data_tracker *tracker, const struct machine_options *machine, bool is_json)
{
    struct miss_table table = {"data", .is_data_only = true};
    data_tracker_finish(tracker);
    vector_for_each (place, &tracker->owners.all) {
        struct data_owner *owner = *place;
        struct miss_counts counts = owner->counts;
        if (!owner->bytes[0] && !owner->bytes[1] && !counts.levels[LEVEL_L1I].all && !counts.levels[LEVEL_ITLB].all &&
            !counts.levels[LEVEL_L1D].all && !counts.levels[LEVEL_DTLB].all)
            continue;
        counts.levels[LEVEL_L1I].all = 0; /* they would count for its rank */
        struct miss_row *row = miss_table_add(&table, table.rows.count, &counts);
        char *label = data_owner_label(owner);
        row->module = module_of(owner);
        row->label = text_format("%-6s %s", data_kind_names[owner->kind], label);
        row->fields = owner_json(owner);
        if (is_json && owner->fields.count)
            json_object_set_new(row->fields, "fields", fields_json(owner, machine));
        free(label);
    }
    miss_table_sort(&table);
    return table;
}

void print_data_misses(struct data_tracker *tracker, const struct machine_options *machine, size_t limit)
{
    struct miss_table owners = owner_table(tracker, machine, false);
    struct miss_table fields = {"field", .is_data_only = true};
    vector_for_each (owner, &tracker->owners.all)
        add_fields(&fields, *owner);
    miss_table_sort(&fields);
    miss_table_print(&owners, machine, limit);
    miss_table_print(&fields, machine, limit);
    miss_table_deinit(&owners);
    miss_table_deinit(&fields);
}

void add_data_misses_json(json_t *object, struct data_tracker *tracker, const struct machine_options *machine,
                          size_t limit)
{
    struct miss_table table = owner_table(tracker, machine, true);
    json_object_set_new(object, "data", miss_table_json(&table, machine, limit));
    json_object_set_new(object, "data_is_complete", json_boolean(!tracker->owners.modules_without_data));
    miss_table_deinit(&table);
}
