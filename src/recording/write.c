#include "base/file.h"
#include "base/memory.h"
#include "base/scratch.h"
#include "recording/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *write_in(const char *folder, char *name, struct span contents)
{
    char *path = text_format("%s/%s", folder, name);
    struct error *error = file_write(path, contents, file_default_mode());
    free(path);
    free(name);
    return error;
}

static struct error *write_marker(const char *folder)
{
    struct recording_marker marker = {file_header_create(RECORDING_MAGIC, sizeof marker), .kind = RECORDING_COUNTS};
    return write_in(folder, text_copy(RECORDING_MARKER_NAME),
                    (struct span){(const uint8_t *)&marker, sizeof marker, 0});
}

static bool is_absent_or_empty(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    bool is_empty = !error && !names.count;
    error_destroy(error);
    texts_deinit(&names);
    return is_empty;
}

/* The marker, a note of a loss, or a file named after a module's key; each maybe still being written aside. */
static bool is_part_of_recording(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return strncmp(name, RECORDING_MARKER_NAME ".", strlen(RECORDING_MARKER_NAME ".")) == 0 ||
           strcmp(name, RECORDING_MARKER_NAME) == 0 ||
           strncmp(name, RECORDING_LOSS_PREFIX, strlen(RECORDING_LOSS_PREFIX)) == 0 ||
           (digits == 2 * sizeof(uint64_t) && (name[digits] == '.' || name[digits] == '-'));
}

/* An instrumented program puts a marker into whichever folder it is given, even a home folder. */
static struct error *check_only_recording(const char *path)
{
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    for (size_t i = 0; !error && i < names.count; i++)
        if (!is_part_of_recording(names.items[i]))
            error = error_create("%s: holds %s, which is no part of a recording, so it is left alone; move that out, "
                                 "or choose another name with -o",
                                 path, names.items[i]);
    texts_deinit(&names);
    return error;
}

struct error *recording_check_place(const char *path)
{
    if (is_absent_or_empty(path))
        return NULL;
    if (folder_is_recording(path))
        return check_only_recording(path);
    return error_create("%s: exists and is no recording, so it is left alone; move it, or choose another name with -o",
                        path);
}

static struct error *keep_as_old(const char *path)
{
    TRY(recording_check_place(path));
    if (!folder_is_recording(path))
        return NULL;
    char *absolute = path_absolute(path);
    char *old = text_format("%s.old", absolute);
    struct error *error = recording_check_place(old);
    if (!error) {
        path_remove(old);
        error = rename(absolute, old) == 0 ? NULL : error_from_errno("%s: cannot keep it as %s", path, old);
    }
    free(old);
    free(absolute);
    return error;
}

struct error *recording_start(const char *path, bool append)
{
    if (append && folder_is_recording(path))
        return NULL;
    TRY(keep_as_old(path));
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return error_from_errno("%s: cannot make the folder", path);
    return write_marker(path);
}

/* No process claims a slot of this name, so its table of targets can be a plain list. */
static struct error *write_module(const char *folder, const struct module *module, uint64_t lost)
{
    uint64_t key = module->header.key;
    TRY(write_in(folder, text_format("%016" PRIx64 MODULE_SUFFIX, key), module->description));
    byte_buffer slot = {0};
    buffer_extend(&slot, slot_targets_offset(module->header.counter_count));
    memcpy(slot.items + SLOT_HEADER_SIZE, module->counters, module->header.counter_count * sizeof *module->counters);
    map_for_each (target, &module->targets)
        buffer_append(&slot, &(struct target_entry){target->key_plus_one - 1, target->value},
                      sizeof(struct target_entry));
    struct slot_header header = {file_header_create(SLOT_MAGIC, SLOT_HEADER_SIZE), .key = key, .size = slot.count,
                                 .dropped = lost};
    memcpy(slot.items, &header, sizeof header);
    struct error *error =
        write_in(folder, text_format("%016" PRIx64 "-merged" SLOT_SUFFIX, key), buffer_span(&slot, 0));
    vector_deinit(&slot);
    return error;
}

static struct error *fill_and_place(const struct recording *recording, const char *staged, const char *path)
{
    TRY(write_marker(staged));
    vector_for_each (module, &recording->modules)
        TRY(write_module(staged, module, module == recording->modules.items ? recording->lost : 0));
    for (uint64_t i = 0; !recording->modules.count && i < recording->lost; i++)
        TRY(write_in(staged, text_format(RECORDING_LOSS_PREFIX "%" PRIu64, i), (struct span){0}));
    TRY(keep_as_old(path));
    mode_t mode = file_default_mode();
    if (chmod(staged, mode | (mode & 0444) >> 2) != 0 || rename(staged, path) != 0)
        return error_from_errno("%s: cannot write", path);
    return NULL;
}

struct error *recording_write(const struct recording *recording, const char *path)
{
    TRY(recording_check_place(path));
    char *absolute = path_absolute(path);
    char *parent = path_folder(absolute);
    char *staged = NULL;
    struct error *error = scratch_create_folder(parent, &staged);
    if (!error)
        error = fill_and_place(recording, staged, path);
    scratch_remove(staged);
    free(staged);
    free(parent);
    free(absolute);
    return error;
}
