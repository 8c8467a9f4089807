/* Writes a `counts` recording from the sums in memory. */
#include "base/memory.h"
#include "recording/counts/counts.h"

#include <inttypes.h>
#include <string.h>

/* Writes a file into the folder, and frees `name`. */
static struct error *write_in(const char *folder, char *name, struct span contents)
{
    struct error *error = recording_put_file(folder, name, contents);
    free(name);
    return error;
}

/* Writes a module's description and one counter file. No process ever claims a counter file named "-merged", so its
 * table of targets can be a plain list instead of a hash table. */
static struct error *write_module(const char *folder, const struct module *module, uint64_t lost)
{
    uint64_t key = module->header.key;
    TRY(write_in(folder, text_format("%016" PRIx64 MODULE_SUFFIX, key), module->description));
    byte_buffer counter_file = {0};
    buffer_extend(&counter_file, counter_file_targets_offset(module->header.counter_count));
    memcpy(counter_file.items + COUNTER_FILE_HEADER_SIZE, module->counters,
           module->header.counter_count * sizeof *module->counters);
    map_for_each (target, &module->targets)
        buffer_append(&counter_file, &(struct target_entry){target->key_plus_one - 1, target->value},
                      sizeof(struct target_entry));
    struct counter_file_header header = {file_header_create(COUNTER_FILE_FORMAT, COUNTER_FILE_HEADER_SIZE), .key = key,
                                         .size = counter_file.count, .dropped = lost};
    memcpy(counter_file.items, &header, sizeof header);
    struct error *error =
        write_in(folder, text_format("%016" PRIx64 "-merged" COUNTER_FILE_SUFFIX, key), buffer_span(&counter_file, 0));
    vector_deinit(&counter_file);
    return error;
}

static struct error *write_modules(const void *context, const char *folder)
{
    const struct counts_recording *recording = context;
    vector_for_each (module, &recording->modules)
        TRY(write_module(folder, module, module == recording->modules.items ? recording->lost : 0));
    return recording_put_losses(folder, recording->modules.count ? 0 : recording->lost);
}

struct error *counts_recording_write(const struct counts_recording *recording, const char *path)
{
    return recording_create(path, RECORDING_COUNTS, write_modules, recording);
}
