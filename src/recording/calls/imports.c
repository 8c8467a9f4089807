/* Encodes and decodes the list of a module's imports. */
#include "recording/calls/imports.h"

#include "base/numbers.h"

#include <string.h>

void module_put_imports(byte_buffer *description, const struct import_list *list)
{
    if (!list->definitions.count)
        return;
    uint32_t offset = (uint32_t)description->count;
    memcpy(description->items + offsetof(struct module_header, imports_offset), &offset, sizeof offset);
    buffer_uleb(description, list->providers.count);
    vector_for_each (provider, &list->providers) {
        buffer_text(description, provider->path);
        buffer_u8(description, provider->id.size);
        buffer_append(description, provider->id.bytes, provider->id.size);
    }
    buffer_uleb(description, list->definitions.count);
    vector_for_each (definition, &list->definitions) {
        buffer_uleb(description, definition->provider == NO_INDEX ? 0 : definition->provider + UINT64_C(1));
        buffer_uleb(description, definition->address);
    }
}

struct error *module_read_imports(const struct module *module, struct import_list *list)
{
    *list = (struct import_list){0};
    if (!module->header.imports_offset)
        return NULL;
    struct cursor cursor = cursor_over(module->description);
    cursor_take(&cursor, module->header.imports_offset);
    for (uint64_t count = cursor_uleb(&cursor); count && !cursor.failed; count--) {
        struct provider provider = {cursor_text(&cursor)};
        provider.id.size = cursor_u8(&cursor);
        cursor.failed |= provider.id.size > BUILD_ID_MAX_SIZE;
        if (!cursor.failed && cursor_read(&cursor, provider.id.bytes, provider.id.size))
            vector_push(&list->providers, provider);
    }
    for (uint64_t count = cursor_uleb(&cursor); count && !cursor.failed; count--) {
        uint64_t number = cursor_uleb(&cursor);
        cursor.failed |= number > list->providers.count;
        vector_push(&list->definitions,
                    (struct import_definition){cursor_uleb(&cursor), number ? (uint32_t)number - 1 : NO_INDEX});
    }
    return cursor.failed || list->definitions.count > module->header.function_count ? recording_file_is_damaged()
                                                                                    : NULL;
}

void import_list_deinit(struct import_list *list)
{
    vector_deinit(&list->providers);
    vector_deinit(&list->definitions);
}
