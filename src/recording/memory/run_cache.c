/* Fills the run cache. Steps are only ever appended; when there are too many, the whole cache is emptied. */
#include "recording/memory/run_cache.h"

#include "base/memory.h"

enum {
    MAX_READY_STEPS = 1 << 19
};

static const struct cached_run no_pair = {UINT64_MAX};

/* Processes may take turns at every buffer, so this clears only the buckets that are in use. */
static void forget(struct run_cache *cache)
{
    if (!cache->table) {
        cache->table = reallocate(NULL, 1 << RUN_CACHE_BITS, sizeof *cache->table);
        for (size_t i = 0; i < 1 << RUN_CACHE_BITS; i++)
            cache->table[i] = no_pair;
    }
    vector_for_each (bucket, &cache->used)
        cache->table[*bucket] = no_pair;
    cache->steps.count = cache->used.count = 0;
}

static void put(struct run_cache *cache, uint32_t previous, uint32_t number, struct cached_run cached)
{
    size_t bucket = run_cache_bucket(previous, number);
    if (cache->table[bucket].numbers == no_pair.numbers)
        vector_push(&cache->used, (uint32_t)bucket);
    cached.numbers = (uint64_t)previous << 32 | number;
    cache->table[bucket] = cached;
}

void run_cache_use_for(struct run_cache *cache, const void *process, size_t module_count)
{
    if (cache->process != process || cache->module_count != module_count)
        forget(cache);
    cache->process = process;
    cache->module_count = module_count;
    vector_reserve(&cache->steps, MAX_READY_STEPS);
}

void run_cache_deinit(struct run_cache *cache)
{
    free(cache->table);
    vector_deinit(&cache->steps);
    vector_deinit(&cache->used);
}

void run_cache_add(struct run_cache *cache, uint32_t previous, uint32_t number, struct placed_steps steps,
                   uint64_t previous_end, uint64_t merged_line)
{
    if (cache->steps.count + steps.count > MAX_READY_STEPS)
        forget(cache);
    struct cached_run cached = {.first_step = (uint32_t)cache->steps.count};
    for (uint32_t i = 0; i < steps.count; i++) {
        const struct trace_step *step = &steps.steps[i];
        bool is_in_module = step->base == TERM_MODULE;
        uint64_t start = (uint64_t)(int64_t)step->displacement + (is_in_module ? steps.module_start : 0);
        uint64_t last = start + step->size - 1;
        bool is_merged =
            step->type == ACCESS_FETCH && ((start ^ (previous_end - 1)) | (last ^ (previous_end - 1))) < merged_line;
        previous_end = step->type == ACCESS_FETCH ? last + 1 : previous_end;
        cached.merged_fetches += is_merged;
        cached.step_count += !is_merged;
        if (!is_merged)
            vector_push(&cache->steps, (struct ready_step){start, steps.first_number + i, step->size, step->type,
                                                           step->flow, is_in_module ? TERM_ZERO : step->base,
                                                           step->index, step->shift, step->segment});
    }
    put(cache, previous, number, cached);
}

void run_cache_add_count(struct run_cache *cache, uint32_t previous, uint32_t number, uint16_t records)
{
    put(cache, previous, number, (struct cached_run){.step_count = records});
}
