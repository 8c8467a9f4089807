/* Loads a `calls` recording: its modules, its processes, the headers of its threads, and its address maps. events.c
 * decodes the streams. */
#include "recording/calls/calls.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/calls/identities.h"
#include "recording/calls/thread_file.h"

#include <string.h>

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

struct error *calls_recording_add_module(struct calls_recording *recording, struct span description)
{
    struct traced_module traced = {.first_function = (uint32_t)recording->functions.count};
    counted_function_vector functions = {0};
    TRY(module_init(description, &traced.module));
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

static struct error *read_module(void *context, const char *name, struct span *bytes)
{
    (void)name;
    struct calls_recording *recording = context;
    size_t count = recording->modules.count;
    struct error *error = calls_recording_add_module(recording, *bytes);
    if (recording->modules.count > count)
        *bytes = (struct span){0};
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
    struct cursor magic = cursor_over(*bytes);
    if (!cursor_u64(&magic) && (!bytes->size || !magic.failed))
        return NULL; /* its thread ended before its first event */
    struct thread_file file;
    TRY(thread_file_parse(*bytes, &file));
    struct traced_thread_file thread = {.header = file.header};
    char *rest;
    uint64_t key = strtoull(name, &rest, 16);
    struct traced_process *process = vector_floor(&recording->processes, key);
    if (!process || process->key != key)
        return error_create("has no " PROCESS_SUFFIX " file beside it; record again, or remove it to read the rest");
    if ((uses_sieve(&file.header.options) || file.header.options.is_summary) && !process->identities.count)
        identify_functions_of_process(recording, process, &process->identities);
    if (uses_sieve(&file.header.options)) {
        address_vector words = {0};
        thread.header.left_out = thread_file_sift(&file, process, &words);
        vector_deinit(&words);
    }
    thread.order = (uint64_t)(process - recording->processes.items) << 32 | (uint32_t)strtoul(rest + 1, NULL, 10);
    thread.path = text_format("%s/%s", recording->folder, name);
    vector_push(&recording->threads, thread);
    return NULL;
}

static struct error *read_flight(void *context, const char *name, struct span *bytes)
{
    struct calls_recording *recording = context;
    vector_push(&recording->flight_paths, text_format("%s/%s", recording->folder, name));
    vector_push(&recording->flight_files, *bytes);
    *bytes = (struct span){0};
    return calls_recording_add_flight(recording, *vector_last(&recording->flight_paths),
                                      *vector_last(&recording->flight_files));
}

/* Adds up what the threads' headers say. */
static void sum_up_threads(struct calls_recording *recording)
{
    struct call_options *options = &recording->options;
    vector_for_each (thread, &recording->threads) {
        const struct calls_header *header = &thread->header;
        recording->lost += header->dropped;
        recording->left_out.too_short += header->left_out.too_short;
        recording->left_out.outside += header->left_out.outside;
        options->min_time = max_u64(options->min_time, header->options.min_time);
        options->max_size = max_u64(options->max_size, header->options.max_size);
        options->has_within |= header->options.has_within;
        options->is_summary |= header->options.is_summary;
    }
}

uint32_t function_of_number(const struct calls_recording *recording, const struct traced_process *process,
                            uint64_t number)
{
    const struct numbered_module *numbered = vector_floor(&process->modules, number);
    const struct traced_module *module = numbered ? &recording->modules.items[numbered->module] : NULL;
    return module && number - numbered->first_number < module->function_count
               ? module->first_function + (uint32_t)(number - numbered->first_number)
               : NO_INDEX;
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
    TRY(recording_read_files(folder, FLIGHT_SUFFIX, read_flight, recording));
    join_flight_records(recording);
    sum_up_threads(recording);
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
        vector_deinit(&process->identities);
    }
    vector_for_each (thread, &recording->threads) {
        free(thread->path);
        vector_deinit(&thread->records);
    }
    texts_deinit(&recording->flight_paths);
    vector_for_each (file, &recording->flight_files)
        file_unmap(*file);
    vector_deinit(&recording->flight_records);
    vector_deinit(&recording->flight_files);
    vector_for_each (origins, &recording->origins)
        vector_deinit(&origins->ranges);
    vector_deinit(&recording->modules);
    vector_deinit(&recording->functions);
    vector_deinit(&recording->processes);
    vector_deinit(&recording->threads);
    vector_deinit(&recording->origins);
}
