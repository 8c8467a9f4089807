/* Turns each prototype into two lists of values, and adds errno to them where it may apply. */
#include "rewrite/prototypes/table.h"

#include <string.h>

const struct symbol *find_errno_function(const struct program *program)
{
    vector_for_each (symbol, &program->symbols)
        if (symbol_is_function(symbol) && strcmp(symbol->name, "__errno_location") == 0)
            return symbol;
    return NULL;
}

static size_t offset_of_entry(size_t function, bool is_exit)
{
    return sizeof(struct prototype_table) + (2 * function + is_exit) * sizeof(uint32_t);
}

void prototype_table_begin(const struct program *program, size_t function_count, byte_buffer *table)
{
    struct errno_function *function = (void *)buffer_extend(table, offset_of_entry(function_count, false));
    const struct symbol *symbol = find_errno_function(program);
    if (!symbol)
        return;
    struct cursor code = image_cursor(program->image, symbol->address);
    function->address = symbol->address - program->image->base;
    cursor_read(&code, function->code, min_u64(sizeof function->code, cursor_remaining(&code)));
}

/* `errno_source` may be NULL. */
static void add_list(byte_buffer *table, size_t entry, const struct value_source *sources, uint32_t count,
                     const struct value_source *errno_source)
{
    struct value_list list = {(uint8_t)(count + (errno_source != NULL)), .has_errno = errno_source};
    for (uint32_t i = 0; i < count; i++) {
        list.follows_pointers |= sources[i].reading >= READ_STRING;
        list.has_format |= sources[i].reading == READ_FORMAT;
    }
    buffer_set_u32(table, entry, (uint32_t)table->count);
    buffer_append(table, &list, sizeof list);
    buffer_append(table, sources, count * sizeof *sources);
    if (errno_source)
        buffer_append(table, errno_source, sizeof *errno_source);
}

void prototype_table_add(byte_buffer *table, uint32_t function, const struct prototype *prototype)
{
    const struct value_source before = {VALUE_ERRNO_BEFORE, sizeof(int32_t), PLACE_ERRNO, READ_ALWAYS};
    const struct value_source after = {prototype->always_sets_errno ? VALUE_ERRNO : VALUE_ERRNO_AFTER, sizeof(int32_t),
                                       PLACE_ERRNO,
                                       prototype->failure == FAILS_WITH_NULL ? READ_AFTER_ZERO : READ_AFTER_MINUS_ONE};
    add_list(table, offset_of_entry(function, false), prototype->arguments, prototype->argument_count,
             prototype->failure && !prototype->always_sets_errno ? &before : NULL);
    if (prototype->has_result)
        add_list(table, offset_of_entry(function, true), &prototype->result, 1, prototype->failure ? &after : NULL);
}

bool prototype_table_has(const byte_buffer *table, uint32_t function, bool is_exit)
{
    struct cursor entry = cursor_at(buffer_span(table, 0), offset_of_entry(function, is_exit));
    return cursor_u32(&entry);
}
