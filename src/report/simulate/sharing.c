/* Passes each thread's records to its lifetime and to its table of uses. */
#include "report/simulate/sharing.h"

#include "base/memory.h"
#include "base/numbers.h"

enum {
    ROUGH_WEIGHT = 8,
    MAX_BLOCKS = 1 << 16, /* that are remembered for one thread */
};

static struct thread_uses *uses_of(struct sharing_tracker *tracker, const struct memory_thread *thread)
{
    while (tracker->threads.count <= thread->number)
        vector_push(&tracker->threads, (struct thread_uses){0});
    return &tracker->threads.items[thread->number];
}

/* Counts the accesses from record `first_counted` on. The earlier ones still tell of threads and stacks. */
static void take_records(struct sharing_tracker *tracker, const struct trace_batch *batch, size_t first_counted)
{
    struct lifetime *lifetime = lifetimes_enter(&tracker->lifetimes, batch->thread);
    struct use_table *table = &uses_of(tracker, batch->thread)->table;
    const uint8_t *roles = tracker->lifetimes.roles.items;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct trace_record *record = &batch->records[i];
        if (record->type > ACCESS_STORE)
            continue;
        enum step_role role = roles[record->step];
        if (role != ROLE_NONE && role != ROLE_ACCESS)
            role = lifetimes_take(&tracker->lifetimes, lifetime, record);
        if (i >= first_counted && role == ROLE_ACCESS)
            use_table_add(table, record, lifetime->phase, &tracker->places[i]);
    }
}

/* A recording that is still being made lists no threads. */
static bool may_share_lines(const struct memory_recording *recording)
{
    struct map seen = {0};
    bool may_share = !recording->threads.count;
    vector_for_each (thread, &recording->threads)
        may_share |= (*map_at(&seen, thread->process->number))++ > 0;
    map_deinit(&seen);
    return may_share;
}

static struct sharing_tracker *create(const struct memory_recording *recording, uint32_t weight)
{
    struct sharing_tracker *tracker = allocate(1, sizeof *tracker);
    tracker->lifetimes.recording = recording;
    tracker->weight = weight;
    return tracker;
}

struct sharing_tracker *sharing_tracker_create_rough(const struct memory_recording *recording)
{
    return may_share_lines(recording) ? create(recording, ROUGH_WEIGHT) : NULL;
}

void sharing_tracker_take(struct sharing_tracker *tracker, const struct trace_batch *batch)
{
    bool is_chosen = random_next(&uses_of(tracker, batch->thread)->random) % ROUGH_WEIGHT == 0;
    take_records(tracker, batch, is_chosen ? 0 : batch->count);
}

static void note_store(void *context, const struct memory_thread *thread, const struct trace_record *record,
                       struct data_place place)
{
    struct sharing_tracker *tracker = context;
    (void)thread;
    tracker->places[record - tracker->machine->batch.trace->records] = place;
}

static void note_allocation(void *context, const struct memory_thread *thread, uint64_t start, uint64_t size)
{
    struct map *blocks = &uses_of(context, thread)->blocks;
    if (blocks->count >= MAX_BLOCKS || start == UINT64_MAX)
        return;
    uint64_t *largest = map_at(blocks, start);
    *largest = max_u64(*largest, size);
}

static void take_simulated(void *context, const struct simulated_batch *batch)
{
    take_records(context, batch->trace, batch->first_counted);
}

struct sharing_tracker *sharing_tracker_create(const struct memory_recording *recording, struct machine *machine,
                                               struct data_tracker *data)
{
    struct sharing_tracker *tracker = create(recording, 1);
    tracker->machine = machine;
    data->listener = (struct data_listener){tracker, note_store, note_allocation};
    machine_observe(machine, (struct machine_observer){tracker, take_simulated, .reads_recording = true});
    return tracker;
}

void sharing_tracker_destroy(struct sharing_tracker *tracker)
{
    if (!tracker)
        return;
    vector_for_each (thread, &tracker->threads) {
        use_table_deinit(&thread->table);
        map_deinit(&thread->blocks);
    }
    vector_deinit(&tracker->threads);
    lifetimes_deinit(&tracker->lifetimes);
    free(tracker);
}
