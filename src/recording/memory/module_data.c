/* Encodes and decodes what a module's description says about data. docs/formats.md has the encoding. */
#include "recording/memory/module_data.h"

#include "base/numbers.h"

#include <string.h>

static void put_variables(const data_variable_vector *variables, byte_buffer *bytes)
{
    uint64_t end = 0;
    buffer_uleb(bytes, variables->count);
    vector_for_each (variable, variables) {
        buffer_uleb(bytes, variable->address - end);
        buffer_uleb(bytes, variable->size);
        buffer_text(bytes, variable->name);
        buffer_uleb(bytes, variable->type);
        end = variable->address + variable->size;
    }
}

static void put_type(const struct module_data *data, const struct data_type *type, byte_buffer *bytes)
{
    buffer_text(bytes, type->name);
    buffer_uleb(bytes, type->size);
    buffer_uleb(bytes, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const struct data_field *field = &data->fields.items[type->first_field + i];
        buffer_uleb(bytes, field->offset);
        buffer_uleb(bytes, field->size);
        buffer_text(bytes, field->name);
        buffer_uleb(bytes, field->type);
    }
}

void module_data_write(const struct module_data *data, byte_buffer *bytes)
{
    buffer_uleb(bytes, data->types.count);
    vector_for_each (type, &data->types)
        put_type(data, type, bytes);
    put_variables(&data->variables, bytes);
    put_variables(&data->thread_locals, bytes);
    buffer_uleb(bytes, data->thread_block_size);
    buffer_uleb(bytes, data->sites.count);
    vector_for_each (site, &data->sites) {
        buffer_uleb(bytes, site->address);
        buffer_text(bytes, site->function);
        buffer_text(bytes, site->file);
        buffer_uleb(bytes, site->line);
        buffer_uleb(bytes, site->type);
    }
}

/* A number may only name a type that has been read. So no type contains itself. */
static uint32_t read_type_number(struct cursor *cursor, const struct module_data *data)
{
    uint64_t number = cursor_uleb(cursor);
    cursor->failed |= number > data->types.count;
    return (uint32_t)number;
}

static void read_type(struct cursor *cursor, struct module_data *data)
{
    struct data_type type = {cursor_text(cursor), .first_field = (uint32_t)data->fields.count};
    type.size = cursor_uleb(cursor);
    cursor->failed |= !type.size;
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--, type.field_count++) {
        struct data_field field = {cursor_uleb(cursor)};
        field.size = cursor_uleb(cursor);
        field.name = cursor_text(cursor);
        field.type = read_type_number(cursor, data);
        cursor->failed |= field.offset >= type.size || type.size > UINT64_MAX / 2;
        vector_push(&data->fields, field);
    }
    vector_push(&data->types, type);
}

static void read_variables(struct cursor *cursor, const struct module_data *data, data_variable_vector *variables)
{
    uint64_t end = 0;
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct data_variable variable = {end + cursor_uleb(cursor)};
        variable.size = cursor_uleb(cursor);
        variable.name = cursor_text(cursor);
        variable.type = read_type_number(cursor, data);
        cursor->failed |= variable.address < end || variable.address + variable.size <= variable.address;
        end = variable.address + variable.size;
        vector_push(variables, variable);
    }
}

bool module_data_read(struct span bytes, struct module_data *data)
{
    struct cursor cursor = cursor_over(bytes);
    *data = (struct module_data){0};
    for (uint64_t count = cursor_uleb(&cursor); count && !cursor.failed; count--)
        read_type(&cursor, data);
    read_variables(&cursor, data, &data->variables);
    read_variables(&cursor, data, &data->thread_locals);
    data->thread_block_size = cursor_uleb(&cursor);
    for (uint64_t count = cursor_uleb(&cursor); count && !cursor.failed; count--) {
        struct data_site site = {cursor_uleb(&cursor)};
        site.function = cursor_text(&cursor);
        site.file = cursor_text(&cursor);
        site.line = (uint32_t)cursor_uleb(&cursor);
        site.type = read_type_number(&cursor, data);
        vector_push(&data->sites, site);
    }
    if (cursor.failed)
        module_data_deinit(data);
    return !cursor.failed;
}

void module_data_deinit(struct module_data *data)
{
    vector_deinit(&data->types);
    vector_deinit(&data->fields);
    vector_deinit(&data->variables);
    vector_deinit(&data->thread_locals);
    vector_deinit(&data->sites);
    data->thread_block_size = 0;
}

uint64_t find_field(const struct module_data *data, uint32_t type, uint64_t offset, byte_buffer *name)
{
    uint64_t start = 0;
    for (const char *dot = ""; type != NO_TYPE;) {
        const struct data_type *outer = &data->types.items[type - 1];
        offset %= outer->size;
        const struct data_field *field = outer->field_count ? find_floor(data->fields.items + outer->first_field,
                                                                         outer->field_count, sizeof *field, offset)
                                                            : NULL;
        if (!field || offset - field->offset >= field->size)
            return NO_FIELD;
        type = field->type;
        offset -= field->offset;
        start += field->offset;
        bool is_array = type != NO_TYPE && field->size > data->types.items[type - 1].size;
        if (name && *field->name) {
            buffer_print(name, "%s%s%s", dot, field->name, is_array ? "[]" : "");
            dot = ".";
        }
    }
    return start % NO_FIELD;
}

bool is_system_header(const char *path)
{
    return strncmp(path, "/usr/include/", strlen("/usr/include/")) == 0 || strstr(path, "/include/c++/");
}

bool is_cxx_library_symbol(const char *symbol)
{
    static const char *const prefixes[] = {"_ZSt", "_ZNSt", "_ZNKSt", "_ZNSs", "_ZN9__gnu_cxx"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}
