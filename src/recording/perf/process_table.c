/* Follows the mappings, the names and the MPI ranks of processes, through their events or through /proc. */
#include "base/files/procfs.h"
#include "base/files/version.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/perf/perf_event.h"

#include <stdio.h>
#include <string.h>

/* A value of `ranks` is the rank plus one, with this bit unless the environment has yet to be read. */
#define RANK_IS_READ (UINT64_C(1) << 32)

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

/* Finds or adds a file, and returns its index; NO_INDEX for memory that is neither a file nor the vDSO. */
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
    uint64_t rank = *map_at(&table->ranks, parent);
    *map_at(&table->ranks, process) = rank;
    mapping_vector *mappings = process_mappings(table, process);
    const mapping_vector *inherited = process_mappings(table, parent);
    mappings->count = 0;
    vector_for_each (mapping, inherited)
        vector_push(mappings, *mapping);
}

void process_table_note_exec(struct process_table *table, uint32_t process)
{
    process_mappings(table, process)->count = 0;
    *map_at(&table->ranks, process) &= ~RANK_IS_READ;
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
            process_table_note_exec(table, (uint32_t)identity);
    } else if (header->type == PERF_RECORD_LOST || header->type == PERF_RECORD_LOST_SAMPLES) {
        cursor_take(&event, header->type == PERF_RECORD_LOST ? sizeof(uint64_t) : 0); /* its ID */
        table->lost += cursor_u64(&event);
    }
}

/* Once a process's first thread has ended, only its other threads show its memory in /proc. Tries those, and returns
 * the one whose regions were read. */
static pid_t read_regions_of_others(pid_t process, region_vector *regions)
{
    index_vector threads = {0};
    pid_t thread = process;
    procfs_list_threads(process, &threads);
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
    char *name = procfs_read_text(thread, "comm");
    name[strcspn(name, "\n")] = '\0';
    name_thread(table, (uint32_t)thread, name);
    free(name);
}

/* Returns a value for `ranks`; zero if the environment is empty, as it is in the middle of an exec. */
static uint64_t read_rank(FILE *environment)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="};
    size_t best = COUNT_OF(variables);
    uint64_t value = 0;
    char *entry = NULL;
    for (size_t size = 0; getdelim(&entry, &size, '\0', environment) > 0; value |= RANK_IS_READ) {
        for (size_t i = 0; i < best; i++) {
            size_t length = strlen(variables[i]);
            if (strncmp(entry, variables[i], length) == 0 && entry[length]) {
                value = (uint32_t)(strtoul(entry + length, NULL, 10) + 1);
                best = i;
            }
        }
    }
    free(entry);
    return value;
}

uint32_t process_rank_live(struct process_table *table, uint32_t process)
{
    uint64_t *known = map_at(&table->ranks, process);
    if (!(*known & RANK_IS_READ)) {
        char *path = text_format("/proc/%u/environ", process);
        FILE *environment = fopen(path, "re");
        uint64_t value = environment ? read_rank(environment) : *known | RANK_IS_READ;
        *known = value ? value : *known;
        if (environment)
            fclose(environment);
        free(path);
    }
    return (uint32_t)*known - 1;
}

void process_table_deinit(struct process_table *table)
{
    vector_for_each (file, &table->files)
        free(file->path);
    vector_for_each (known, &table->known_builds)
        free(known->path);
    vector_deinit(&table->known_builds);
    map_for_each (bucket, &table->mappings) {
        vector_deinit((mapping_vector *)bucket->value);
        free((void *)bucket->value);
    }
    map_for_each (bucket, &table->thread_names)
        free((char *)bucket->value);
    vector_deinit(&table->files);
    map_deinit(&table->mappings);
    map_deinit(&table->thread_names);
    map_deinit(&table->ranks);
}
