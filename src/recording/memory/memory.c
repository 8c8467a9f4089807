/* Loads a `memory` recording. Each ring or trace file gives a thread; its name leads to the process's file, whose notes
 * lead to the modules. */
#include "recording/memory/memory.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Maps the recording's file that is named by `key` and `suffix`, and has `parse` fill in `result` from it. */
static struct error *read_by_key(struct memory_recording *recording, uint64_t key, const char *suffix,
                                 struct error *(*parse)(struct memory_recording *, struct span, void *), void *result)
{
    char *path = text_format("%s/%016" PRIx64 "%s", recording->folder, key, suffix);
    struct span bytes;
    struct error *error = file_map(path, &bytes);
    if (!error)
        error = error_about(path, parse(recording, bytes, result));
    file_unmap(bytes);
    free(path);
    return error;
}

static struct error *parse_module(struct memory_recording *recording, struct span bytes, void *result)
{
    struct memory_module *module = *(struct memory_module **)result = allocate(1, sizeof *module);
    vector_push(&recording->modules, module);
    module->first_step = recording->step_count;
    TRY(traced_code_read(bytes, &module->code));
    if (__builtin_add_overflow(module->first_step, module->code.step_count, &recording->step_count))
        return error_create("has more code, with the files before it, than Graft can read at once");
    return NULL;
}

static struct error *place_module(struct memory_recording *recording, const struct process_note *note,
                                  struct memory_process *process)
{
    struct memory_module *module = NULL;
    vector_for_each (known, &recording->modules)
        module = (*known)->code.key == note->key ? *known : module;
    if (!module)
        TRY(read_by_key(recording, note->key, MODULE_SUFFIX, parse_module, &module));
    const struct traced_code *code = &module->code;
    vector_for_each (placed, &process->modules) {
        const struct traced_code *other = &placed->module->code;
        if (other != code && (in_range(code->first_number, other->first_number, other->run_count) ||
                              in_range(other->first_number, code->first_number, code->run_count)))
            return error_create("%s and %s were instrumented apart, and number their code alike; trace them together "
                                "with `graft record memory`",
                                other->path, code->path);
    }
    vector_push(&process->modules, (struct placed_module){module, note->start});
    return NULL;
}

/* Adds the modules of those notes that have not been read before. A kill or a full disk may have cut the last note
 * short. It is ignored, since no entry can refer to it yet. */
static struct error *parse_process(struct memory_recording *recording, struct span bytes, void *result)
{
    struct memory_process *process = result;
    struct process_header *header = &process->header;
    struct cursor cursor = cursor_over(bytes);
    TRY(file_header_read(&cursor, PROCESS_FORMAT, header, sizeof *header));
    header->host[sizeof header->host - 1] = header->name[sizeof header->name - 1] = '\0';
    cursor_take(&cursor, process->modules.count * sizeof(struct process_note));
    for (struct process_note note; cursor_read(&cursor, &note, sizeof note);)
        TRY(note.type == NOTE_MODULE && note.size == sizeof note ? place_module(recording, &note, process)
                                                                 : recording_file_is_damaged());
    return NULL;
}

struct error *memory_process_update(struct memory_recording *recording, struct memory_process *process)
{
    return read_by_key(recording, process->key, PROCESS_SUFFIX, parse_process, process);
}

struct error *memory_thread_init(struct memory_recording *recording, const char *name, struct memory_thread *thread)
{
    char *rest;
    uint64_t key = strtoull(name, &rest, 16);
    *thread = (struct memory_thread){.stem = text_format("%s/%.*s", recording->folder, (int)strcspn(name, "."), name)};
    uint64_t *number = map_at(&recording->process_numbers, key >> 1);
    if (!*number) {
        vector_push(&recording->processes, allocate(1, sizeof(struct memory_process)));
        **vector_last(&recording->processes) = (struct memory_process){key, (uint32_t)recording->processes.count - 1};
        *number = recording->processes.count;
    }
    thread->process = recording->processes.items[*number - 1];
    if (!thread->process->modules.count)
        TRY(memory_process_update(recording, thread->process));
    thread->order = thread->process->header.start_time + (*rest == '-' ? strtoul(rest + 1, NULL, 10) : 0);
    return NULL;
}

void memory_thread_deinit(struct memory_thread *thread)
{
    free(thread->stem);
    vector_deinit(&thread->chunks);
}

struct error *memory_thread_error(const struct memory_thread *thread, const char *suffix, struct error *error)
{
    char *path = text_format("%s%s", thread->stem, suffix);
    error = error_about(path, error);
    free(path);
    return error;
}

struct error *memory_thread_read(const struct memory_thread *thread, const char *suffix, uint64_t offset, size_t size,
                                 byte_buffer *bytes)
{
    char *path = text_format("%s%s", thread->stem, suffix);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    vector_reserve(bytes, size + 2 * (size_t)ENTRY_MAX_SIZE);
    ssize_t count = descriptor < 0 ? -1 : pread(descriptor, bytes->items, size, (off_t)offset);
    struct error *error = count < 0 && errno != ENOENT ? error_from_errno("%s", path) : NULL;
    bytes->count = count < 0 ? 0 : (size_t)count;
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return error;
}

static void note_progress(struct memory_thread *thread, struct trace_thread owner, uint64_t translated,
                          uint64_t dropped)
{
    thread->owner = owner;
    thread->owner.name[sizeof owner.name - 1] = '\0';
    thread->translated = max_u64(thread->translated, translated);
    thread->dropped = max_u64(thread->dropped, dropped);
}

/* Lists the chunks of the thread's trace file. A kill may have cut the last chunk short. It may also have come after a
 * chunk was written but before its buffers were released, so that they are stored twice. Such chunks are left out. */
static struct error *list_chunks(struct memory_thread *thread, byte_buffer *bytes, uint64_t *missing_buffers)
{
    char *path = text_format("%s" TRACE_SUFFIX, thread->stem);
    struct stat status;
    uint64_t size = stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    free(path);
    uint64_t offset = 0;
    for (struct chunk_header header; offset + sizeof header <= size; offset += header.file.header_size + header.size) {
        TRY(memory_thread_read(thread, TRACE_SUFFIX, offset, PAGE_BYTES, bytes));
        struct cursor cursor = cursor_over(buffer_span(bytes, 0));
        TRY(memory_thread_error(thread, TRACE_SUFFIX, file_header_read(&cursor, CHUNK_FORMAT, &header, sizeof header)));
        note_progress(thread, header.owner, header.translated, header.dropped);
        if (header.first_buffer < thread->next_buffer || !header.buffer_count ||
            offset + cursor.offset + header.size > size)
            continue;
        *missing_buffers += header.first_buffer - thread->next_buffer;
        thread->next_buffer = header.first_buffer + header.buffer_count;
        vector_push(&thread->chunks, (struct stored_chunk){offset + cursor.offset, header});
    }
    *missing_buffers += offset != size;
    return NULL;
}

static struct error *read_ring(struct memory_thread *thread, byte_buffer *bytes, uint64_t *missing_buffers)
{
    struct ring_header *ring = &thread->ring;
    TRY(memory_thread_read(thread, RING_SUFFIX, 0, PAGE_BYTES, bytes));
    struct cursor cursor = cursor_over(buffer_span(bytes, 0));
    if (!cursor_u64(&(struct cursor){cursor.span}))
        return NULL; /* there is none, or its thread ended before its first entry */
    cursor_read(&(struct cursor){cursor.span}, &ring->file, sizeof ring->file);
    size_t size = ring->file.version == 1 ? offsetof(struct ring_header, has_regions) : sizeof *ring;
    struct error *error = file_header_read(&cursor, RING_FORMAT, ring, size);
    if (!error && ring->produced - ring->consumed > RING_BUFFERS)
        error = recording_file_is_damaged();
    note_progress(thread, ring->owner, ring->translated, ring->dropped);
    *missing_buffers += ring->consumed - min_u64(ring->consumed, thread->next_buffer);
    return memory_thread_error(thread, RING_SUFFIX, error);
}

static struct error *add_thread(struct memory_recording *recording, const char *name)
{
    vector_push(&recording->threads, (struct memory_thread){0});
    struct memory_thread *thread = vector_last(&recording->threads);
    TRY(memory_thread_init(recording, name, thread));
    byte_buffer bytes = {0};
    uint64_t missing_buffers = 0;
    struct error *error = list_chunks(thread, &bytes, &missing_buffers);
    if (!error)
        error = read_ring(thread, &bytes, &missing_buffers);
    thread->dropped = thread->dropped ? thread->dropped : missing_buffers;
    recording->lost += thread->dropped;
    vector_deinit(&bytes);
    return error;
}

struct error *memory_recording_read(const char *folder, struct memory_recording *recording)
{
    *recording = (struct memory_recording){folder};
    TRY(recording_expect_kind(folder, RECORDING_MEMORY));
    recording->lost = recording_count_losses(folder);
    text_vector names = {0};
    struct error *error = folder_list(folder, &names);
    const char *last = "";
    for (size_t i = 0; !error && i < names.count; i++) {
        const char *name = names.items[i];
        const char *suffix = name + strcspn(name, ".");
        if ((strcmp(suffix, RING_SUFFIX) != 0 && strcmp(suffix, TRACE_SUFFIX) != 0) ||
            strncmp(last, name, (size_t)(suffix - name) + 1) == 0)
            continue;
        error = add_thread(recording, last = name);
    }
    texts_deinit(&names);
    vector_sort_by_key(&recording->threads);
    vector_for_each (thread, &recording->threads)
        thread->number = (uint32_t)(thread - recording->threads.items);
    if (!error && recording->threads.count)
        recording->start_time = recording->threads.items[0].process->header.start_time;
    return error;
}

void memory_recording_deinit(struct memory_recording *recording)
{
    vector_for_each (module, &recording->modules) {
        traced_code_deinit(&(*module)->code);
        free(*module);
    }
    vector_for_each (process, &recording->processes) {
        vector_deinit(&(*process)->modules);
        free(*process);
    }
    vector_for_each (thread, &recording->threads)
        memory_thread_deinit(thread);
    vector_deinit(&recording->modules);
    vector_deinit(&recording->processes);
    vector_deinit(&recording->threads);
    map_deinit(&recording->process_numbers);
}

struct error *memory_recording_keep_thread(struct memory_recording *recording, uint64_t id)
{
    size_t kept = 0;
    vector_for_each (thread, &recording->threads) {
        if (thread->owner.thread == id)
            recording->threads.items[kept++] = *thread;
        else
            memory_thread_deinit(thread);
    }
    recording->threads.count = kept;
    return kept
               ? NULL
               : error_create("%s: has no thread %" PRIu64 "; `graft report` lists its threads", recording->folder, id);
}

const struct placed_module *module_of_run(const struct memory_process *process, size_t count, uint32_t number)
{
    for (size_t i = count; i-- > 0;) {
        const struct traced_code *code = &process->modules.items[i].module->code;
        if (in_range(number, code->first_number, code->run_count))
            return &process->modules.items[i];
    }
    return NULL;
}

struct memory_module *module_of_step(const struct memory_recording *recording, uint32_t step)
{
    size_t low = 0;
    for (size_t high = recording->modules.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(recording->modules.items[middle]->first_step <= step ? &low : &high) = middle;
    }
    return recording->modules.items[low];
}
