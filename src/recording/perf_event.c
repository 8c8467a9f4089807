#include "recording/perf_event.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/process.h"

#include <string.h>

static uint64_t word_if(struct cursor *cursor, uint64_t present)
{
    return present ? cursor_u64(cursor) : 0;
}

static struct span take_items(struct cursor *cursor, uint64_t count, size_t size)
{
    return cursor_take(cursor, min_u64(count, UINT32_MAX) * size);
}

static void skip_counter_values(struct cursor *cursor, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
    uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    take_items(cursor, (uint64_t)__builtin_popcountll(times), 8);
    take_items(cursor, count, 8 + 8 * (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void parse_branches(const struct perf_event_attr *attributes, struct cursor *cursor, struct perf_sample *sample)
{
    const uint64_t has_counters = UINT64_C(1) << 19; /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */
    uint64_t count = cursor_u64(cursor);
    word_if(cursor, attributes->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches = take_items(cursor, count, sizeof(struct perf_branch_entry));
    take_items(cursor, attributes->branch_sample_type & has_counters ? count : 0, 8);
}

bool perf_sample_parse(const struct perf_event_attr *attributes, struct span body, struct perf_sample *sample)
{
    struct cursor cursor = cursor_over(body);
    uint64_t type = attributes->sample_type;
    word_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
    *sample = (struct perf_sample){.address = word_if(&cursor, type & PERF_SAMPLE_IP)};
    uint64_t identity = word_if(&cursor, type & PERF_SAMPLE_TID);
    sample->process = (uint32_t)identity;
    sample->thread = (uint32_t)(identity >> 32);
    sample->time = word_if(&cursor, type & PERF_SAMPLE_TIME);
    take_items(&cursor,
               (uint64_t)__builtin_popcountll(
                   type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)),
               8);
    sample->period = word_if(&cursor, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(&cursor, attributes->read_format);
    sample->call_chain = take_items(&cursor, word_if(&cursor, type & PERF_SAMPLE_CALLCHAIN), 8);
    if (type & PERF_SAMPLE_RAW)
        cursor_take(&cursor, cursor_u32(&cursor));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        parse_branches(attributes, &cursor, sample);
    if (word_if(&cursor, type & PERF_SAMPLE_REGS_USER))
        sample->registers = take_items(&cursor, (uint64_t)__builtin_popcountll(attributes->sample_regs_user), 8);
    sample->stack = cursor_take(&cursor, word_if(&cursor, type & PERF_SAMPLE_STACK_USER));
    sample->stack.size = min_u64(sample->stack.size, word_if(&cursor, sample->stack.size));
    return !cursor.failed;
}

/* Other events end with some of a sample's fields. */
uint64_t perf_event_time(const struct perf_event_attr *attributes, uint32_t type, struct span body)
{
    uint64_t fields = attributes->sample_type;
    uint64_t before = fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
    uint64_t behind = fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    if (!(fields & PERF_SAMPLE_TIME) || (type != PERF_RECORD_SAMPLE && !attributes->sample_id_all))
        return 0;
    struct cursor cursor = cursor_at(
        body, body.address + (type == PERF_RECORD_SAMPLE ? 8 * (uint64_t)__builtin_popcountll(before)
                                                         : body.size - 8 - 8 * (uint64_t)__builtin_popcountll(behind)));
    return cursor_u64(&cursor);
}

mapping_vector *process_mappings(struct process_table *table, uint32_t process)
{
    uint64_t *known = map_at(&table->mappings, process);
    if (!*known)
        *known = (uintptr_t)allocate(1, sizeof(mapping_vector));
    return (mapping_vector *)*known;
}

const char *process_thread_name(const struct process_table *table, uint32_t thread)
{
    uint64_t name;
    return map_find(&table->thread_names, thread, &name) ? (const char *)name : "";
}

static void name_thread(struct process_table *table, uint32_t thread, const char *name)
{
    char *copy = text_copy(name);
    uint64_t *known = map_at(&table->thread_names, thread);
    free((char *)*known);
    *known = (uintptr_t)copy;
}

static uint32_t number_file(struct process_table *table, struct mapped_file file)
{
    if (strcmp(file.path, "[vdso]") != 0 && (file.path[0] != '/' || strcmp(file.path, "//anon") == 0))
        return NO_INDEX;
    vector_for_each (known, &table->known_builds)
        if (!file.id.size && strcmp(known->path, file.path) == 0)
            file.id = known->id;
    file.version = file.inode ? file_version(file.path, file.inode) : 0; /* `cp` over a file keeps its inode */
    for (uint32_t number = (uint32_t)table->files.count; number-- > 0;) {
        const struct mapped_file *other = &table->files.items[number];
        if (other->inode == file.inode && (!file.version || other->version == file.version) &&
            strcmp(other->path, file.path) == 0 && build_ids_equal(&other->id, &file.id))
            return number;
    }
    file.path = text_copy(file.path);
    vector_push(&table->files, file);
    return (uint32_t)table->files.count - 1;
}

static void note_mapping(struct process_table *table, const struct perf_event_header *header, struct cursor *event)
{
    struct mapped_file file = {.process = (uint32_t)cursor_u64(event)};
    struct mapping mapping = {.start = cursor_u64(event)};
    mapping.end = mapping.start + cursor_u64(event);
    mapping.offset = cursor_u64(event);
    if (header->type == PERF_RECORD_MMAP2) {
        struct cursor identity = cursor_over(cursor_take(event, 32)); /* with the protection and the flags */
        uint8_t id_size = (uint8_t)cursor_u32(&identity);
        if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
            cursor_read(&identity, file.id.bytes, file.id.size = (uint8_t)min_u64(id_size, 20));
        else if (cursor_take(&identity, 4).size)
            file.inode = cursor_u64(&identity);
    }
    file.path = (char *)cursor_text(event);
    if (event->failed || (header->misc & PERF_RECORD_MISC_MMAP_DATA) || mapping.end <= mapping.start)
        return;
    mapping.file = number_file(table, file);
    mappings_add(process_mappings(table, file.process), mapping);
}

static void note_fork(struct process_table *table, struct cursor *event)
{
    uint32_t process = cursor_u32(event);
    uint32_t parent = cursor_u32(event);
    uint32_t thread = cursor_u32(event);
    name_thread(table, thread, process_thread_name(table, cursor_u32(event)));
    if (process == parent)
        return;
    mapping_vector *mappings = process_mappings(table, process);
    const mapping_vector *inherited = process_mappings(table, parent);
    mappings->count = 0;
    vector_for_each (mapping, inherited)
        vector_push(mappings, *mapping);
}

void process_table_apply(struct process_table *table, const struct perf_event_header *header, struct span body)
{
    struct cursor event = cursor_over(body);
    if (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2) {
        note_mapping(table, header, &event);
    } else if (header->type == PERF_RECORD_FORK) {
        note_fork(table, &event);
    } else if (header->type == PERF_RECORD_COMM) {
        uint64_t identity = cursor_u64(&event);
        name_thread(table, (uint32_t)(identity >> 32), cursor_text(&event));
        if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
            process_mappings(table, (uint32_t)identity)->count = 0;
    } else if (header->type == PERF_RECORD_LOST || header->type == PERF_RECORD_LOST_SAMPLES) {
        word_if(&event, header->type == PERF_RECORD_LOST);
        table->lost += cursor_u64(&event);
    }
}

/* Once the first thread has ended, only the others show the process's memory. Returns the one that did. */
static pid_t read_regions_of_others(pid_t process, region_vector *regions)
{
    index_vector threads = {0};
    pid_t thread = process;
    process_list_threads(process, &threads);
    while (!regions->count && threads.count)
        error_destroy(regions_read(thread = (pid_t)threads.items[--threads.count], regions));
    vector_deinit(&threads);
    return thread;
}

struct error *process_table_read_live(struct process_table *table, pid_t process)
{
    region_vector regions = {0};
    TRY(regions_read(process, &regions));
    pid_t thread = regions.count ? process : read_regions_of_others(process, &regions);
    mapping_vector *mappings = process_mappings(table, (uint32_t)process);
    mappings->count = 0;
    vector_for_each (region, &regions) {
        struct mapped_file file = {region->path, region->inode, .process = (uint32_t)thread};
        if (region->is_code)
            vector_push(mappings,
                        (struct mapping){region->start, region->end, region->offset, number_file(table, file)});
    }
    regions_deinit(&regions);
    return NULL;
}

void process_table_name_live(struct process_table *table, pid_t thread)
{
    char *name = process_read_text(thread, "comm");
    name[strcspn(name, "\n")] = '\0';
    name_thread(table, (uint32_t)thread, name);
    free(name);
}

void process_table_deinit(struct process_table *table)
{
    vector_for_each (file, &table->files)
        free(file->path);
    vector_for_each (known, &table->known_builds)
        free(known->path);
    vector_deinit(&table->known_builds);
    map_for_each (slot, &table->mappings) {
        vector_deinit((mapping_vector *)slot->value);
        free((void *)slot->value);
    }
    map_for_each (slot, &table->thread_names)
        free((char *)slot->value);
    vector_deinit(&table->files);
    map_deinit(&table->mappings);
    map_deinit(&table->thread_names);
}
