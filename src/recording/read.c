#include "base/file.h"
#include "base/memory.h"
#include "recording/recording.h"

#include <string.h>
#include <sys/stat.h>

static bool has_suffix(const char *name, const char *suffix)
{
    return strlen(name) > strlen(suffix) && strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

bool folder_is_recording(const char *path)
{
    char *marker = text_format("%s/" RECORDING_MARKER_NAME, path);
    struct span bytes;
    error_destroy(file_map(marker, &bytes));
    bool is_recording =
        bytes.size >= strlen(RECORDING_MAGIC) && memcmp(bytes.bytes, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
    file_unmap(bytes);
    free(marker);
    return is_recording;
}

static struct module *module_with_key(const struct recording *recording, uint64_t key)
{
    vector_for_each (module, &recording->modules)
        if (module->header.key == key)
            return module;
    return NULL;
}

/* Each reader takes one file's bytes. It keeps the mapping by emptying `bytes`. */
typedef struct error *file_reader(struct recording *recording, struct span *bytes);

static struct error *read_marker(struct recording *recording, struct span *bytes)
{
    (void)recording;
    struct cursor cursor = cursor_over(*bytes);
    struct recording_marker marker;
    TRY(file_header_read(&cursor, RECORDING_MAGIC, &marker, sizeof marker));
    return marker.kind == RECORDING_COUNTS
               ? NULL
               : error_create("is of a kind that this Graft does not know; upgrade to read it");
}

static struct error *read_module(struct recording *recording, struct span *bytes)
{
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

struct error *recording_add_slot(struct recording *recording, struct span slot)
{
    struct cursor cursor = cursor_over(slot);
    struct cursor magic = cursor;
    if (!cursor_u64(&magic) && (!slot.size || !magic.failed))
        return NULL; /* its process ended before it counted anything */
    struct slot_header header;
    TRY(file_header_read(&cursor, SLOT_MAGIC, &header, sizeof header));
    struct module *module = module_with_key(recording, header.key);
    if (!module)
        return error_create("has no " MODULE_SUFFIX " file beside it; record again, or remove it to read the rest");
    uint64_t targets_offset = slot_targets_offset(module->header.counter_count);
    if (header.size != slot.size || slot.size < targets_offset)
        return error_create("is cut short or damaged; record again, or remove it to read the rest");

    cursor = cursor_at(slot, slot.address + SLOT_HEADER_SIZE);
    for (uint64_t i = 0; i < module->header.counter_count; i++)
        module->counters[i] += cursor_u64(&cursor);
    cursor = cursor_at(slot, slot.address + targets_offset);
    for (struct target_entry entry; cursor_read(&cursor, &entry, sizeof entry);)
        if (entry.count && entry.key != UINT64_MAX)
            *map_at(&module->targets, entry.key) += entry.count;
    recording->lost += header.dropped;
    return NULL;
}

static struct error *read_slot(struct recording *recording, struct span *bytes)
{
    return recording_add_slot(recording, *bytes);
}

static struct error *read_file(struct recording *recording, const char *folder, const char *name, file_reader *reader)
{
    char *path = text_format("%s/%s", folder, name);
    struct span bytes;
    struct error *error = file_map(path, &bytes);
    if (!error)
        error = error_about(path, reader(recording, &bytes));
    file_unmap(bytes);
    free(path);
    return error;
}

static struct error *read_files(struct recording *recording, const char *folder, const text_vector *names)
{
    TRY(read_file(recording, folder, RECORDING_MARKER_NAME, read_marker));
    vector_for_each (name, names)
        if (has_suffix(*name, MODULE_SUFFIX))
            TRY(read_file(recording, folder, *name, read_module));
    vector_for_each (name, names) {
        if (has_suffix(*name, SLOT_SUFFIX))
            TRY(read_file(recording, folder, *name, read_slot));
        recording->lost += strncmp(*name, RECORDING_LOSS_PREFIX, strlen(RECORDING_LOSS_PREFIX)) == 0;
    }
    return NULL;
}

struct error *recording_add(struct recording *recording, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("%s", path);
    if (!folder_is_recording(path))
        return error_create("%s: is no recording; name a folder made by `graft record` or by an instrumented program",
                            path);
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    if (!error)
        error = read_files(recording, path, &names);
    texts_deinit(&names);
    return error;
}

void recording_deinit(struct recording *recording)
{
    vector_for_each (module, &recording->modules) {
        file_unmap(module->description);
        module_deinit(module);
    }
    vector_deinit(&recording->modules);
}
