/* Keeps a copy of each sample that ends in a cookie, until the record with that cookie comes. */
#include "recording/perf/deferred.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/numbers.h"

#define DEFERRED_MARKER ((uint64_t)-640) /* PERF_CONTEXT_USER_DEFERRED */

struct held_sample {
    struct perf_event_attr attributes;
    byte_buffer body;
};

typedef VECTOR(struct held_sample) held_sample_vector;

static bool find_cookie(struct span chain, uint64_t *cookie)
{
    struct cursor end = cursor_at(chain, chain.address + chain.size - 2 * sizeof *cookie);
    bool has_marker = cursor_u64(&end) == DEFERRED_MARKER;
    *cookie = cursor_u64(&end) & INT64_MAX;
    return has_marker;
}

void deferred_take_sample(struct deferred_samples *deferred, const struct perf_event_attr *attributes, struct span body,
                          const struct perf_sample *sample)
{
    uint64_t cookie;
    if (!find_cookie(sample->call_chain, &cookie)) {
        deferred->visitor->take(deferred->visitor->context, attributes, sample);
        return;
    }
    uint64_t *known = map_at(&deferred->by_cookie, cookie);
    if (!*known)
        *known = (uintptr_t)allocate(1, sizeof(held_sample_vector));
    struct held_sample held = {*attributes};
    buffer_append(&held.body, body.bytes, body.size);
    vector_push((held_sample_vector *)*known, held);
}

/* Delivers and frees the samples. `chain` takes the place of their own, which holds only the kernel's addresses. */
static void deliver(const struct deferred_samples *deferred, held_sample_vector *samples, struct span chain)
{
    vector_for_each (held, samples) {
        struct perf_sample sample;
        perf_sample_parse(&held->attributes, buffer_span(&held->body, 0), &sample);
        sample.call_chain = chain;
        sample.lacks_chain = !chain.size;
        deferred->visitor->take(deferred->visitor->context, &held->attributes, &sample);
        vector_deinit(&held->body);
    }
    vector_deinit(samples);
    free(samples);
}

bool deferred_take_chain(struct deferred_samples *deferred, struct span body)
{
    struct cursor cursor = cursor_over(body);
    uint64_t cookie = cursor_u64(&cursor) & INT64_MAX;
    struct span chain = cursor_take(&cursor, min_u64(cursor_u64(&cursor), UINT32_MAX) * sizeof(uint64_t));
    uint64_t samples = 0;
    if (map_find(&deferred->by_cookie, cookie, &samples) && samples) {
        deliver(deferred, (held_sample_vector *)samples, chain);
        *map_at(&deferred->by_cookie, cookie) = 0;
    }
    return !cursor.failed;
}

void deferred_finish(struct deferred_samples *deferred)
{
    map_for_each (bucket, &deferred->by_cookie)
        if (bucket->value)
            deliver(deferred, (held_sample_vector *)bucket->value, (struct span){0});
    map_deinit(&deferred->by_cookie);
}
