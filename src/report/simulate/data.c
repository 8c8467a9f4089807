/* Counts a batch's accesses and misses for their owners. Most instructions use the same range as the last time that
 * they ran, so each step keeps a guess. */
#include "report/simulate/data.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/simulate/data_events.h"

enum {
    THREAD_LOCAL_REACH = 4096 /* on either side of the FS base */
};

/* The guess of a step that has none. */
static const struct range no_range;

struct data_tracker *data_tracker_create(void)
{
    struct data_tracker *tracker = allocate(1, sizeof *tracker);
    data_owners_init(&tracker->owners);
    return tracker;
}

void data_tracker_finish(struct data_tracker *tracker)
{
    map_for_each (bucket, &tracker->processes) {
        address_space_finish(&((struct tracked_process *)bucket->value)->space);
        free((struct tracked_process *)bucket->value);
    }
    map_for_each (bucket, &tracker->threads) {
        vector_deinit(&((struct tracked_thread *)bucket->value)->container_calls);
        free((struct tracked_thread *)bucket->value);
    }
    vector_for_each (inheritance, &tracker->inheritances)
        vector_deinit(&inheritance->extents);
    map_deinit(&tracker->processes);
    map_deinit(&tracker->threads);
    vector_deinit(&tracker->inheritances);
    vector_deinit(&tracker->guesses);
}

void data_tracker_destroy(struct data_tracker *tracker)
{
    if (!tracker)
        return;
    data_tracker_finish(tracker);
    data_owners_deinit(&tracker->owners);
    free(tracker);
}

static struct tracked_process *process_of(struct data_tracker *tracker, const struct memory_process *source)
{
    uint64_t *known = map_at(&tracker->processes, source->number);
    if (!*known) {
        struct tracked_process *process = allocate(1, sizeof *process);
        process->space.owners = &tracker->owners;
        *known = (uintptr_t)process;
    }
    return (struct tracked_process *)*known;
}

static struct tracked_thread *thread_of(struct data_tracker *tracker, const struct memory_thread *source)
{
    uint64_t *known = map_at(&tracker->threads, source->number);
    if (!*known) {
        struct tracked_thread *thread = allocate(1, sizeof *thread);
        *thread = (struct tracked_thread){{source->number}, process_of(tracker, source->process)};
        thread->process->thread_count++;
        *known = (uintptr_t)thread;
    }
    return (struct tracked_thread *)*known;
}

static const struct extent *look_up(const struct tracking *tracking, const struct trace_record *record)
{
    struct data_tracker *tracker = tracking->tracker;
    while (tracker->guesses.count <= record->step)
        vector_push(&tracker->guesses, &no_range);
    return address_space_find(tracking->space, tracking->thread->turn.thread, record->address,
                              &tracker->guesses.items[record->step]);
}

/* The extent that an access touches first, or NULL. The allocator touches only blocks that are free, even if another
 * thread's turn makes them seem to be in use. */
static inline const struct extent *extent_of(const struct tracking *tracking, const struct trace_record *record)
{
    const struct data_tracker *tracker = tracking->tracker;
    const struct range *guess =
        record->step < tracker->guesses.count ? tracker->guesses.items[record->step] : &no_range;
    const struct extent *extent =
        range_holds(guess, &tracking->space->ranges, record->address) ? &guess->extent : look_up(tracking, record);
    return tracking->is_in_allocator && extent && extent->owner->kind == DATA_HEAP ? NULL : extent;
}

/* The catch-all for an address that lies in no extent. */
static struct data_owner *other_owner(const struct tracking *tracking, uint64_t address)
{
    const struct tracked_thread *thread = tracking->thread;
    enum other_owner other = tracking->is_in_allocator ? OTHER_ALLOCATOR : OTHER_UNKNOWN;
    if (thread->fs_base && in_range(address, thread->fs_base - THREAD_LOCAL_REACH, 2 * (uint64_t)THREAD_LOCAL_REACH))
        other = OTHER_THREAD_LOCAL;
    return tracking->tracker->owners.all.items[other];
}

/* Counts the bytes or the miss of an access that lies in no extent, unless another thread may still claim them. */
static void count_ownerless(const struct tracking *tracking, uint64_t address, struct orphan orphan)
{
    struct data_owner *owner = other_owner(tracking, address);
    orphan.turn = &tracking->thread->turn;
    if (has_other_threads(tracking) && owner == tracking->tracker->owners.all.items[OTHER_UNKNOWN]) {
        add_orphan(&tracking->space->handover, address, orphan, owner);
        return;
    }
    owner->bytes[0] += orphan.bytes[0];
    owner->bytes[1] += orphan.bytes[1];
    miss_counts_add(&owner->counts, &orphan.miss);
}

static void report_store(const struct tracking *tracking, const struct trace_record *record,
                         const struct extent *extent)
{
    const struct data_listener *listener = &tracking->tracker->listener;
    struct data_place place = {extent ? extent->owner : other_owner(tracking, record->address),
                               extent ? record->address - extent->origin : 0};
    listener->on_store(listener->context, tracking->source, record, place);
}

/* Counts the bytes of the loads and stores at the start of a list of records' indexes. Returns the first other one. */
static const uint16_t *count_bytes(const struct tracking *tracking, const struct trace_record *records,
                                   const uint16_t *index, const uint16_t *end)
{
    const bool has_listener = tracking->tracker->listener.on_store;
    for (; index < end && records[*index].type <= ACCESS_STORE; index++) {
        const struct trace_record *record = &records[*index];
        const struct extent *extent = extent_of(tracking, record);
        bool is_store = record->type == ACCESS_STORE;
        if (extent)
            extent->owner->bytes[is_store] += record->size;
        else
            count_ownerless(tracking, record->address,
                            (struct orphan){.bytes = {is_store ? 0 : record->size, is_store ? record->size : 0}});
        if (has_listener && is_store)
            report_store(tracking, record, extent);
    }
    return index;
}

/* Counts the misses of the records before `end`. Returns the first miss that it left. */
static const struct miss *count_misses(const struct tracking *tracking, const struct simulated_batch *batch,
                                       const struct miss *miss, size_t end)
{
    for (; miss < batch->misses + batch->miss_count && miss->record < end; miss++) {
        const struct trace_record *record = &batch->trace->records[miss->record];
        const struct extent *extent = record->type == ACCESS_FETCH ? NULL : extent_of(tracking, record);
        if (extent)
            count_miss(extent, record->address, miss);
        else if (record->type == ACCESS_FETCH)
            miss_counts_add(&tracking->tracker->owners.all.items[OTHER_CODE]->counts, miss);
        else
            count_ownerless(tracking, record->address, (struct orphan){.miss = *miss});
    }
    return miss;
}

/* Returns how many records it took. */
static size_t take_marker(const struct tracking *tracking, const struct trace_record *record)
{
    if (record->type == RECORD_DATA) {
        take_data_group(tracking, record);
        return 1 + (size_t)record->size;
    }
    if (record->type == RECORD_TIME) {
        tracking->thread->turn.number++;
        expire_displaced(&tracking->space->handover, tracking->thread->turn.thread, &tracking->space->ranges);
    }
    return 1;
}

/* Lists the records that matter first, without a branch, since no processor could predict where the fetches are. */
static void take_batch(void *context, const struct simulated_batch *batch)
{
    const struct trace_batch *trace = batch->trace;
    struct tracked_thread *thread = thread_of(context, trace->thread);
    struct tracking tracking = {context, trace->thread, thread, &thread->process->space,
                                is_inside_allocator(&thread->calls)};
    uint16_t indexes[BATCH_RECORDS];
    uint16_t *end = indexes;
    for (size_t i = 0; i < trace->count; i++) {
        *end = (uint16_t)i;
        end += trace->records[i].type > (i < batch->first_counted ? ACCESS_STORE : ACCESS_FETCH);
    }
    const struct miss *miss = batch->misses;
    for (const uint16_t *index = indexes; (index = count_bytes(&tracking, trace->records, index, end)) < end;) {
        miss = count_misses(&tracking, batch, miss, *index);
        tracking.is_counted = *index >= batch->first_counted;
        index += take_marker(&tracking, &trace->records[*index]);
        tracking.is_in_allocator = is_inside_allocator(&thread->calls);
    }
    count_misses(&tracking, batch, miss, trace->count);
}

struct machine_observer data_tracker_observer(struct data_tracker *tracker)
{
    return (struct machine_observer){tracker, take_batch, .wants_data = true};
}
