/* Fuzzes the reader of `counts` recordings. The input is a module's description, and then a counter file, which starts
 * at its magic. The hash and the size that tie them together are corrected first, or nearly every mutation would be
 * rejected there. */
#include "recording/counts/counts.h"
#include "fuzz.h"
#include "recording/calls/imports.h"

#include <string.h>

static void copy_exactly(const uint8_t *bytes, size_t size, byte_buffer *copy)
{
    buffer_append(copy, bytes, size);
    vector_trim(copy); /* so that a read past the end is seen */
}

static void tie_together(byte_buffer *description, byte_buffer *counter_file)
{
    if (description->count < sizeof(struct module_header))
        return;
    uint64_t key = module_end(description);
    uint64_t size = counter_file->count;
    if (size >= sizeof(struct counter_file_header)) {
        memcpy(counter_file->items + offsetof(struct counter_file_header, key), &key, sizeof key);
        memcpy(counter_file->items + offsetof(struct counter_file_header, size), &size, sizeof size);
    }
}

static void check_function(const struct counted_function *function)
{
    size_t blocks = function->blocks.count;
    vector_for_each (edge, &function->edges)
        require((edge->from < blocks || edge->from == UINT32_MAX) && (edge->to < blocks || edge->to == UINT32_MAX),
                "an edge joins blocks of its function");
    vector_for_each (target, &function->targets)
        require(target->site.block < blocks, "a site lies in its function");
}

static void read_counts(struct module *module, struct span counter_file)
{
    struct counts_recording recording = {.modules = {module, 1, 1}};
    counted_function_vector functions = {0};
    bool has_counts = succeeds(counts_recording_add_counter_file(&recording, counter_file));
    if (succeeds(module_read_functions(module, !has_counts, &functions)))
        vector_for_each (function, &functions)
            check_function(function);
    counted_functions_deinit(&functions);
}

/* Only the description of a `calls` module should have imports, but it has the same header. */
static void read_imports(const struct module *module)
{
    struct import_list list;
    if (succeeds(module_read_imports(module, &list)))
        vector_for_each (definition, &list.definitions)
            require(definition->provider < list.providers.count || definition->provider == UINT32_MAX,
                    "an import's provider is in the list");
    import_list_deinit(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *magic = memmem(bytes, size, COUNTER_FILE_MAGIC, strlen(COUNTER_FILE_MAGIC));
    size_t description_size = magic ? (size_t)(magic - bytes) : size;
    byte_buffer description = {0};
    byte_buffer counter_file = {0};
    copy_exactly(bytes, description_size, &description);
    copy_exactly(bytes + description_size, size - description_size, &counter_file);
    tie_together(&description, &counter_file);
    struct module module;
    if (succeeds(module_init(buffer_span(&description, 0), &module))) {
        read_counts(&module, buffer_span(&counter_file, 0));
        read_imports(&module);
        module_deinit(&module);
    }
    vector_deinit(&counter_file);
    vector_deinit(&description);
    return 0;
}
