/* Reads a `counts` recording: first the modules' descriptions, then the counter files, which are summed. */
#include "base/files/file.h"
#include "recording/counts/counts.h"

static struct module *module_with_key(const struct counts_recording *recording, uint64_t key)
{
    vector_for_each (module, &recording->modules)
        if (module->header.key == key)
            return module;
    return NULL;
}

static struct error *read_module(void *context, const char *name, struct span *bytes)
{
    (void)name;
    struct counts_recording *recording = context;
    struct module module;
    TRY(module_init(*bytes, &module));
    if (module_with_key(recording, module.header.key)) {
        module_deinit(&module);
    } else {
        vector_push(&recording->modules, module);
        *bytes = (struct span){0};
    }
    return NULL;
}

struct error *counts_recording_add_counter_file(struct counts_recording *recording, struct span counter_file)
{
    struct cursor cursor = cursor_over(counter_file);
    struct cursor magic = cursor;
    if (!cursor_u64(&magic) && (!counter_file.size || !magic.failed))
        return NULL; /* its process ended before it counted anything */
    struct counter_file_header header;
    TRY(file_header_read(&cursor, COUNTER_FILE_FORMAT, &header, sizeof header));
    struct module *module = module_with_key(recording, header.key);
    if (!module)
        return error_create("has no " MODULE_SUFFIX " file beside it; record again, or remove it to read the rest");
    uint64_t targets_offset = counter_file_targets_offset(module->header.counter_count);
    if (header.size != counter_file.size || counter_file.size < targets_offset)
        return error_create("is cut short or damaged; record again, or remove it to read the rest");

    cursor = cursor_at(counter_file, counter_file.address + COUNTER_FILE_HEADER_SIZE);
    for (uint64_t i = 0; i < module->header.counter_count; i++)
        module->counters[i] += cursor_u64(&cursor);
    cursor = cursor_at(counter_file, counter_file.address + targets_offset);
    for (struct target_entry entry; cursor_read(&cursor, &entry, sizeof entry);)
        if (entry.count && entry.key != UINT64_MAX)
            *map_at(&module->targets, entry.key) += entry.count;
    recording->lost += header.dropped;
    return NULL;
}

static struct error *read_counter_file(void *recording, const char *name, struct span *bytes)
{
    (void)name;
    return counts_recording_add_counter_file(recording, *bytes);
}

struct error *counts_recording_add_folder(struct counts_recording *recording, const char *path)
{
    TRY(recording_expect_kind(path, RECORDING_COUNTS));
    TRY(recording_read_files(path, MODULE_SUFFIX, read_module, recording));
    recording->lost += recording_count_losses(path);
    return recording_read_files(path, COUNTER_FILE_SUFFIX, read_counter_file, recording);
}

void counts_recording_deinit(struct counts_recording *recording)
{
    vector_for_each (module, &recording->modules) {
        file_unmap(module->description);
        module_deinit(module);
    }
    vector_deinit(&recording->modules);
}
