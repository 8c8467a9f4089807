/* Builds sample sets, and cuts them by time. sample_file.c writes and reads them. */
#include "recording/samples/samples.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

uint32_t sample_set_file(struct sample_set *set, const char *path, const struct build_id *id)
{
    vector_for_each (file, &set->files)
        if (build_ids_equal(&file->id, id) && strcmp(file->path, path) == 0)
            return (uint32_t)(file - set->files.items);
    vector_push(&set->files, (struct sampled_file){text_copy(path), *id});
    return (uint32_t)set->files.count - 1;
}

/* A thread that changes its name or its rank, as at an exec, gets a new root. */
uint32_t sample_set_root(struct sample_set *set, uint32_t process, uint32_t thread, const char *name, uint32_t rank)
{
    uint64_t *known = map_at(&set->roots, thread);
    const struct sampled_thread *last = *known ? &set->threads.items[set->nodes.items[*known - 1].place] : NULL;
    if (!last || last->process != process || last->rank != rank || strcmp(last->name, name) != 0) {
        uint32_t index = (uint32_t)set->threads.count;
        vector_push(&set->nodes, (struct sampled_node){.parent = NO_INDEX, .place = index, .thread = index});
        vector_push(&set->threads, (struct sampled_thread){process, thread, text_copy(name), rank});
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
        uint32_t thread = set->nodes.items[parent].thread;
        vector_push(&set->nodes,
                    (struct sampled_node){.parent = parent, .place = (uint32_t)*place - 1, .thread = thread});
        *node = set->nodes.count;
    }
    return (uint32_t)*node - 1;
}

void sample_set_add(struct sample_set *set, struct sampled_moment moment)
{
    struct sampled_node *node = &set->nodes.items[moment.node];
    node->counts[moment.state] += moment.count;
    if (set->has_times && moment.count)
        vector_push(&set->threads.items[node->thread].moments, moment);
}

void sample_set_finish(struct sample_set *set)
{
    vector_for_each (thread, &set->threads)
        vector_sort_by_key(&thread->moments);
}

uint32_t samples_before(const struct sampled_moment *moment, uint64_t period, uint64_t time)
{
    if (time <= moment->time)
        return 0;
    return period ? (uint32_t)min_u64(moment->count, (time - moment->time - 1) / period + 1) : moment->count;
}

void sample_set_clip(struct sample_set *set, uint64_t from, uint64_t until)
{
    vector_for_each (thread, &set->threads) {
        size_t kept_moments = 0;
        vector_for_each (moment, &thread->moments) {
            uint32_t skipped = samples_before(moment, set->period, from);
            uint32_t kept = samples_before(moment, set->period, max_u64(from, until)) - skipped;
            set->nodes.items[moment->node].counts[moment->state] -= moment->count - kept;
            moment->time += skipped * set->period;
            moment->count = kept;
            if (kept)
                thread->moments.items[kept_moments++] = *moment;
        }
        thread->moments.count = kept_moments;
    }
    sample_set_finish(set);
}

uint64_t *sample_set_count_by_file(const struct sample_set *set)
{
    uint64_t *counts = allocate(set->files.count + 1, sizeof *counts);
    vector_for_each (node, &set->nodes) {
        uint32_t file = node->parent == NO_INDEX ? PLACE_OF_CUT : set->places.items[node->place].file;
        if (file != PLACE_OF_CUT)
            counts[min_u64(file, set->files.count)] += node->counts[SAMPLE_RUNNING];
    }
    return counts;
}

void sample_set_deinit(struct sample_set *set)
{
    vector_for_each (file, &set->files)
        free(file->path);
    vector_for_each (place, &set->places)
        free(place->name);
    vector_for_each (thread, &set->threads) {
        free(thread->name);
        vector_deinit(&thread->moments);
    }
    free(set->host);
    vector_deinit(&set->files);
    vector_deinit(&set->places);
    vector_deinit(&set->threads);
    vector_deinit(&set->nodes);
    map_deinit(&set->place_numbers);
    map_deinit(&set->node_numbers);
    map_deinit(&set->roots);
}

void sample_sets_align(sample_set_vector *sets)
{
    uint64_t start = UINT64_MAX;
    vector_for_each (set, sets)
        start = set->has_times ? min_u64(start, set->start) : start;
    vector_for_each (set, sets) {
        vector_for_each (thread, &set->threads)
            vector_for_each (moment, &thread->moments)
                moment->time += set->start - start;
        set->start = set->has_times ? start : set->start;
    }
}

void sample_sets_deinit(sample_set_vector *sets)
{
    vector_for_each (set, sets)
        sample_set_deinit(set);
    vector_deinit(sets);
}
