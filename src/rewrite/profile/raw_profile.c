/* Collects a raw profile in hash maps. A key is two 32-bit offsets from the image's base, with `from` in the high
 * half. */
#include "rewrite/profile/raw_profile.h"

enum {
    USUAL_PERIOD = 250000 /* in nanoseconds: perf's default of 4,000 samples a second */
};

void raw_profile_init(const struct image *image, struct raw_profile *raw)
{
    *raw = (struct raw_profile){.image = image};
}

static uint64_t offset_of(const struct image *image, uint64_t address)
{
    return address && in_range(address, image->base, min_u64(image->end - image->base, INT32_MAX))
               ? address - image->base
               : 0;
}

uint64_t raw_profile_key(const struct raw_profile *raw, uint64_t from, uint64_t to)
{
    return offset_of(raw->image, from) << 32 | offset_of(raw->image, to);
}

static void add_capped(struct map *map, uint64_t key, uint64_t count)
{
    uint64_t *total = map_at(map, key);
    *total = min_u64(*total + min_u64(count, MAX_COUNT), MAX_COUNT);
}

void raw_profile_add_branch(struct raw_profile *raw, uint64_t from, uint64_t to, uint64_t count)
{
    add_capped(&raw->branches, raw_profile_key(raw, from, to), count);
}

void raw_profile_add_samples(struct raw_profile *raw, uint64_t address, uint64_t count, uint64_t period)
{
    period = period ? period : USUAL_PERIOD;
    raw->period = max_u64(raw->period, period);
    add_capped(&raw->samples, raw_profile_key(raw, address, 0), min_u64(count, MAX_COUNT / period) * period);
}

/* The address of a node of the call tree, if it lies in the build with this ID; else zero. */
static uint64_t address_of_node(const struct sample_set *set, const struct build_id *id, uint32_t node)
{
    if (set->nodes.items[node].parent == NO_INDEX)
        return 0;
    const struct sampled_place *place = &set->places.items[set->nodes.items[node].place];
    return place->file < PLACE_OF_CUT && build_ids_equal(&set->files.items[place->file].id, id) ? place->address : 0;
}

bool raw_profile_add_stacks(struct raw_profile *raw, const struct sample_set *set)
{
    const struct build_id id = image_build_id(raw->image);
    struct map totals = {0}; /* by node: its samples and those below it. Children come after their parents. */
    for (uint32_t i = (uint32_t)set->nodes.count; i-- > 0;) {
        const struct sampled_node *node = &set->nodes.items[i];
        if (node->parent == NO_INDEX)
            continue;
        uint64_t count = node->counts[SAMPLE_RUNNING];
        uint64_t total = *map_at(&totals, i) + count;
        uint64_t address = address_of_node(set, &id, i);
        uint64_t caller = address_of_node(set, &id, node->parent);
        *map_at(&totals, node->parent) += total;
        if (address && count)
            raw_profile_add_samples(raw, address, count, set->period);
        if (caller && total)
            *map_at(&raw->callees, raw_profile_key(raw, caller, address)) += total;
    }
    map_deinit(&totals);
    vector_for_each (file, &set->files)
        if (build_ids_equal(&file->id, &id))
            return true;
    return false;
}

void raw_profile_deinit(struct raw_profile *raw)
{
    map_deinit(&raw->samples);
    map_deinit(&raw->callees);
    map_deinit(&raw->branches);
    map_deinit(&raw->runs);
}

pair_count_vector raw_profile_list(const struct raw_profile *raw, const struct map *map)
{
    pair_count_vector list = {0};
    map_for_each (bucket, map)
        if (bucket->value)
            vector_push(&list, (struct pair_count){bucket->key_plus_one - 1, 0, min_u64(bucket->value, MAX_COUNT)});
    vector_sort_by_key(&list);
    vector_for_each (item, &list) {
        item->to = (uint32_t)item->from ? raw->image->base + (uint32_t)item->from : 0;
        item->from = item->from >> 32 ? raw->image->base + (item->from >> 32) : 0;
    }
    return list;
}

struct pair_count_range pair_counts_from(const pair_count_vector *pairs, uint64_t address, uint64_t size)
{
    if (!pairs->items)
        return (struct pair_count_range){0};
    return (struct pair_count_range){pairs->items + vector_lower_bound(pairs, address),
                                     pairs->items + vector_lower_bound(pairs, address + size)};
}
