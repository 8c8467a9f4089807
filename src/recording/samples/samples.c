/* Builds, encodes and decodes sample sets. A .samples file is a header and then the set's four tables. */
#include "recording/samples/samples.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"

#include <string.h>

#define MAX_PERIOD UINT64_C(3600000000000) /* an hour */

struct samples_header {
    struct file_header file;
    uint64_t period;
    uint64_t lost;
};

uint32_t sample_set_file(struct sample_set *set, const char *path, const struct build_id *id)
{
    vector_for_each (file, &set->files)
        if (build_ids_equal(&file->id, id) && strcmp(file->path, path) == 0)
            return (uint32_t)(file - set->files.items);
    vector_push(&set->files, (struct sampled_file){text_copy(path), *id});
    return (uint32_t)set->files.count - 1;
}

/* A thread that changes its name, as at an exec, gets a new root. */
uint32_t sample_set_root(struct sample_set *set, uint32_t process, uint32_t thread, const char *name)
{
    uint64_t *known = map_at(&set->roots, thread);
    const struct sampled_thread *last = *known ? &set->threads.items[set->nodes.items[*known - 1].place] : NULL;
    if (!last || last->process != process || strcmp(last->name, name) != 0) {
        vector_push(&set->nodes, (struct sampled_node){0, NO_INDEX, (uint32_t)set->threads.count});
        vector_push(&set->threads, (struct sampled_thread){process, thread, text_copy(name)});
        *known = set->nodes.count;
    }
    return (uint32_t)*known - 1;
}

uint32_t sample_set_child(struct sample_set *set, uint32_t parent, uint32_t file, uint64_t address)
{
    address = file < PLACE_OF_CUT ? address : 0;
    uint64_t *place = map_at(&set->place_numbers, (uint64_t)file << 40 ^ address);
    if (!*place) {
        vector_push(&set->places, (struct sampled_place){address, address, file, NULL});
        *place = set->places.count;
    }
    uint64_t *node = map_at(&set->node_numbers, (uint64_t)parent << 32 | *place);
    if (!*node) {
        vector_push(&set->nodes, (struct sampled_node){0, parent, (uint32_t)*place - 1});
        *node = set->nodes.count;
    }
    return (uint32_t)*node - 1;
}

uint64_t *sample_set_count_by_file(const struct sample_set *set)
{
    uint64_t *counts = allocate(set->files.count + 1, sizeof *counts);
    vector_for_each (node, &set->nodes) {
        uint32_t file = node->parent == NO_INDEX ? PLACE_OF_CUT : set->places.items[node->place].file;
        if (file != PLACE_OF_CUT)
            counts[min_u64(file, set->files.count)] += node->count;
    }
    return counts;
}

void sample_set_deinit(struct sample_set *set)
{
    vector_for_each (file, &set->files)
        free(file->path);
    vector_for_each (place, &set->places)
        free(place->name);
    vector_for_each (thread, &set->threads)
        free(thread->name);
    vector_deinit(&set->files);
    vector_deinit(&set->places);
    vector_deinit(&set->threads);
    vector_deinit(&set->nodes);
    map_deinit(&set->place_numbers);
    map_deinit(&set->node_numbers);
    map_deinit(&set->roots);
}

static void put_tables(const struct sample_set *set, byte_buffer *bytes)
{
    buffer_uleb(bytes, set->files.count);
    vector_for_each (file, &set->files) {
        buffer_text(bytes, file->path);
        buffer_u8(bytes, file->id.size);
        buffer_append(bytes, file->id.bytes, file->id.size);
    }
    buffer_uleb(bytes, set->places.count);
    vector_for_each (place, &set->places) {
        buffer_uleb(bytes, place->file + 2);
        buffer_uleb(bytes, place->address);
        buffer_sleb(bytes, (int64_t)(place->address - place->function));
        buffer_text(bytes, place->name ? place->name : "");
    }
    buffer_uleb(bytes, set->threads.count);
    vector_for_each (thread, &set->threads) {
        buffer_uleb(bytes, thread->process);
        buffer_uleb(bytes, thread->thread);
        buffer_text(bytes, thread->name);
    }
    buffer_uleb(bytes, set->nodes.count);
    vector_for_each (node, &set->nodes) {
        buffer_uleb(bytes, node->parent + 1);
        buffer_uleb(bytes, node->place);
        buffer_uleb(bytes, node->count);
    }
}

struct error *sample_set_write(const struct sample_set *set, const char *folder)
{
    struct samples_header header = {file_header_create(SAMPLES_FORMAT, sizeof header), set->period, set->lost};
    byte_buffer bytes = {0};
    buffer_append(&bytes, &header, sizeof header);
    put_tables(set, &bytes);
    bool is_private = false;
    vector_for_each (file, &set->files)
        is_private |= file_is_private(file->path);
    struct error *error = recording_add_file(folder, SAMPLES_SUFFIX, buffer_span(&bytes, 0), is_private);
    vector_deinit(&bytes);
    return error;
}

static void read_files(struct cursor *cursor, struct sample_set *set)
{
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_file file = {.path = text_copy(cursor_text(cursor))};
        file.id.size = cursor_u8(cursor);
        cursor->failed |= file.id.size > BUILD_ID_MAX_SIZE;
        cursor_read(cursor, file.id.bytes, min_u64(file.id.size, BUILD_ID_MAX_SIZE));
        vector_push(&set->files, file);
    }
}

static void read_places(struct cursor *cursor, struct sample_set *set)
{
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_place place = {.file = (uint32_t)cursor_uleb(cursor) - 2};
        place.address = cursor_uleb(cursor);
        place.function = place.address - (uint64_t)cursor_sleb(cursor);
        const char *name = cursor_text(cursor);
        place.name = *name ? text_copy(name) : NULL;
        cursor->failed |= place.file >= set->files.count && place.file < PLACE_OF_CUT;
        vector_push(&set->places, place);
    }
}

static void read_trees(struct cursor *cursor, struct sample_set *set)
{
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_thread thread = {.process = (uint32_t)cursor_uleb(cursor)};
        thread.thread = (uint32_t)cursor_uleb(cursor);
        thread.name = text_copy(cursor_text(cursor));
        vector_push(&set->threads, thread);
    }
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct sampled_node node = {.parent = (uint32_t)cursor_uleb(cursor) - 1};
        node.place = (uint32_t)cursor_uleb(cursor);
        node.count = cursor_uleb(cursor);
        cursor->failed |= node.count > UINT32_MAX;
        cursor->failed |= node.parent == NO_INDEX ? node.place >= set->threads.count
                                                  : node.parent >= set->nodes.count || node.place >= set->places.count;
        vector_push(&set->nodes, node);
    }
}

struct error *sample_set_parse(struct span bytes, struct sample_set *set)
{
    struct cursor cursor = cursor_over(bytes);
    struct samples_header header;
    *set = (struct sample_set){0};
    TRY(file_header_read(&cursor, SAMPLES_FORMAT, &header, sizeof header));
    set->period = header.period;
    set->lost = header.lost;
    cursor.failed |= header.period > MAX_PERIOD;
    read_files(&cursor, set);
    read_places(&cursor, set);
    read_trees(&cursor, set);
    return cursor.failed ? recording_file_is_damaged() : NULL;
}

static struct error *read_set(void *sets, const char *name, struct span *bytes)
{
    (void)name;
    vector_push((sample_set_vector *)sets, (struct sample_set){0});
    return sample_set_parse(*bytes, vector_last((sample_set_vector *)sets));
}

struct error *sample_sets_read(const char *folder, sample_set_vector *sets)
{
    TRY(recording_expect_kind(folder, RECORDING_SAMPLES));
    return recording_read_files(folder, SAMPLES_SUFFIX, read_set, sets);
}

void sample_sets_deinit(sample_set_vector *sets)
{
    vector_for_each (set, sets)
        sample_set_deinit(set);
    vector_deinit(sets);
}
