/* Loads a `calls` recording: its modules, its processes, the headers of its threads, and its address maps. events.c
 * decodes the streams. */
#include "recording/calls/calls.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>
#include <unistd.h>

/* Reads the list of the module's imports, which are the last functions of the recording so far. */
static struct error *read_imports(struct calls_recording *recording, struct traced_module *traced)
{
    TRY(module_read_imports(&traced->module, &traced->imports));
    size_t number = recording->functions.count - traced->imports.definitions.count;
    vector_for_each (definition, &traced->imports.definitions) {
        struct traced_function *function = &recording->functions.items[number++];
        function->is_import = true;
        if (definition->provider != NO_INDEX) {
            function->provider = &traced->imports.providers.items[definition->provider];
            function->address = definition->address;
        }
    }
    return NULL;
}

bool import_leads_to(const struct calls_recording *recording, uint32_t import, uint32_t function)
{
    const struct traced_function *from = &recording->functions.items[import];
    const struct traced_function *to = &recording->functions.items[function];
    if (!from->is_import || to->is_import)
        return false;
    const struct module *module = &recording->modules.items[to->module].module;
    return strcmp(from->name, to->name) == 0 || (from->provider && from->address == to->address &&
                                                 build_ids_equal(&from->provider->id, &module->header.build_id));
}

static struct error *read_module(void *context, const char *name, struct span *bytes)
{
    (void)name;
    struct calls_recording *recording = context;
    struct traced_module traced = {.first_function = (uint32_t)recording->functions.count};
    counted_function_vector functions = {0};
    TRY(module_init(*bytes, &traced.module));
    *bytes = (struct span){0};
    struct error *error = module_read_functions(&traced.module, true, &functions);
    vector_for_each (function, &functions)
        vector_push(&recording->functions,
                    (struct traced_function){function->address, function->name, (uint32_t)recording->modules.count,
                                             function->is_partial});
    traced.function_count = (uint32_t)functions.count;
    error = error ? error : read_imports(recording, &traced);
    vector_push(&recording->modules, traced);
    counted_functions_deinit(&functions);
    return error;
}

static struct error *add_note(const struct calls_recording *recording, const struct process_note *note,
                              struct span path, struct traced_process *process)
{
    if (note->type == NOTE_FILE) {
        struct stack_file file = {
            text_format("%.*s", (int)min_u64(path.size, PAGE_BYTES), path.size ? (const char *)path.bytes : ""),
            .origins_key = note->key};
        file.id.size = (uint8_t)min_u64(note->id_size, sizeof note->id);
        memcpy(file.id.bytes, note->id, file.id.size);
        vector_push(&process->files, file);
        return NULL;
    }
    for (uint32_t i = 0; note->type == NOTE_MODULE && i < recording->modules.count; i++) {
        if (recording->modules.items[i].module.header.key == note->key) {
            vector_push(&process->modules, (struct numbered_module){note->first_function, i});
            return NULL;
        }
    }
    return note->type == NOTE_MODULE
               ? error_create("names a " MODULE_SUFFIX " file that is not beside it; record again")
               : recording_file_is_damaged();
}

/* A kill or a full disk may have cut the last note short. It is ignored, since no event can refer to it yet. */
struct error *calls_recording_add_process(struct calls_recording *recording, uint64_t key, struct span bytes)
{
    struct cursor cursor = cursor_over(bytes);
    struct process_header header;
    TRY(file_header_read(&cursor, PROCESS_FORMAT, &header, sizeof header));
    header.host[sizeof header.host - 1] = header.name[sizeof header.name - 1] = '\0';
    vector_push(&recording->processes, (struct traced_process){key, header});
    recording->start_time =
        recording->processes.count == 1 ? header.start_time : min_u64(recording->start_time, header.start_time);
    struct traced_process *process = vector_last(&recording->processes);
    for (struct process_note note; cursor_read(&cursor, &note, sizeof note);) {
        struct span path = cursor_take(&cursor, note.size - sizeof note);
        if (!cursor.failed)
            TRY(add_note(recording, &note, path, process));
    }
    vector_sort_by_key(&process->modules);
    return NULL;
}

static struct error *read_process(void *recording, const char *name, struct span *bytes)
{
    return calls_recording_add_process(recording, strtoull(name, NULL, 16), *bytes);
}

static struct error *read_thread(void *context, const char *name, struct span *bytes)
{
    struct calls_recording *recording = context;
    struct cursor cursor = cursor_over(*bytes);
    struct cursor magic = cursor;
    if (!cursor_u64(&magic) && (!bytes->size || !magic.failed))
        return NULL; /* its thread ended before its first event */
    struct traced_thread_file thread;
    TRY(file_header_read(&cursor, CALLS_FORMAT, &thread.header, sizeof thread.header));
    char *rest;
    uint64_t key = strtoull(name, &rest, 16);
    const struct traced_process *process = vector_floor(&recording->processes, key);
    if (!process || process->key != key)
        return error_create("has no " PROCESS_SUFFIX " file beside it; record again, or remove it to read the rest");
    if (thread.header.flushed ? thread.header.flushed / 2 * 2 > bytes->size - min_u64(bytes->size, CALLS_BUFFER_SIZE)
                              : bytes->size % sizeof(uint64_t))
        return recording_file_is_damaged();
    thread.header.name[sizeof thread.header.name - 1] = '\0';
    thread.order = (uint64_t)(process - recording->processes.items) << 32 | (uint32_t)strtoul(rest + 1, NULL, 10);
    thread.path = text_format("%s/%s", recording->folder, name);
    vector_push(&recording->threads, thread);
    recording->lost += thread.header.dropped;
    return NULL;
}

static struct error *read_origins(void *context, const char *name, struct span *bytes)
{
    struct calls_recording *recording = context;
    vector_push(&recording->origins, (struct kept_origins){.key = strtoull(name, NULL, 16)});
    return origin_map_read(*bytes, &vector_last(&recording->origins)->ranges) ? NULL : recording_file_is_damaged();
}

struct error *calls_recording_read(const char *folder, struct calls_recording *recording)
{
    *recording = (struct calls_recording){.folder = folder};
    TRY(recording_expect_kind(folder, RECORDING_CALLS));
    recording->lost = recording_count_losses(folder);
    TRY(recording_read_files(folder, MODULE_SUFFIX, read_module, recording));
    TRY(recording_read_files(folder, PROCESS_SUFFIX, read_process, recording));
    vector_sort_by_key(&recording->processes);
    TRY(recording_read_files(folder, CALLS_SUFFIX, read_thread, recording));
    vector_sort_by_key(&recording->threads);
    return recording_read_files(folder, ORIGINS_SUFFIX, read_origins, recording);
}

void calls_recording_deinit(struct calls_recording *recording)
{
    vector_for_each (traced, &recording->modules) {
        file_unmap(traced->module.description);
        module_deinit(&traced->module);
        import_list_deinit(&traced->imports);
    }
    vector_for_each (process, &recording->processes) {
        vector_for_each (file, &process->files)
            free(file->path);
        vector_deinit(&process->files);
        vector_deinit(&process->modules);
    }
    vector_for_each (thread, &recording->threads)
        free(thread->path);
    vector_for_each (origins, &recording->origins)
        vector_deinit(&origins->ranges);
    vector_deinit(&recording->modules);
    vector_deinit(&recording->functions);
    vector_deinit(&recording->processes);
    vector_deinit(&recording->threads);
    vector_deinit(&recording->origins);
}

/* Truncates a thread's file behind its last word that is not zero. */
static void trim_stream(const char *path)
{
    struct span bytes;
    error_destroy(file_map(path, &bytes));
    size_t size = bytes.size;
    while (size > sizeof(struct calls_header) && !memcmp(bytes.bytes + size - 8, &(uint64_t){0}, 8))
        size -= 8;
    file_unmap(bytes);
    if (size < bytes.size && truncate(path, (off_t)size) != 0)
        return; /* the file is only larger than it need be */
}

/* A file that is still mapped must not shrink. So this skips any thread that may be alive, which includes all those on
 * other hosts or in other PID namespaces. */
void calls_recording_trim(const char *folder)
{
    struct calls_recording recording;
    char host[sizeof((struct process_header){0}).host] = {0};
    struct error *error = calls_recording_read(folder, &recording);
    gethostname(host, sizeof host - 1);
    for (size_t i = 0; !error && i < recording.threads.count; i++) {
        const struct traced_thread_file *thread = &recording.threads.items[i];
        const struct process_header *process = &process_of_thread(&recording, thread)->header;
        if (!thread->header.flushed && process->pid_space == own_pid_namespace() && strcmp(process->host, host) == 0 &&
            !process_is_alive((pid_t)process->process) && !process_is_alive((pid_t)thread->header.thread))
            trim_stream(thread->path);
    }
    error_destroy(error);
    calls_recording_deinit(&recording);
}
