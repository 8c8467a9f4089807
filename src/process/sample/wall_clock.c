/* Keeps the threads for --wall, and turns stretches of their time into samples. */
#include "process/sample/wall_clock.h"

#include "base/memory.h"
#include "base/numbers.h"

struct wall_thread *wall_clock_find(const struct wall_clock *clock, uint32_t id)
{
    uint64_t thread = 0;
    map_find(&clock->threads, id, &thread);
    return (struct wall_thread *)thread;
}

static void destroy_thread(struct wall_thread *thread)
{
    if (thread)
        vector_deinit(&thread->ended_waits);
    free(thread);
}

struct wall_thread *wall_clock_add(struct wall_clock *clock, uint32_t process, uint32_t id, enum sample_state state,
                                   uint64_t time)
{
    struct wall_thread *thread = allocate(1, sizeof *thread);
    *thread = (struct wall_thread){id, process, state, time, .running_node = NO_INDEX, .wait_node = NO_INDEX};
    for (size_t i = 0; i < SAMPLE_STATES; i++)
        thread->owed[i] = clock->stacks->samples.period / 2; /* so that the sums are rounded, not cut off */
    for (size_t i = 0; i < WAIT_CLASSES; i++)
        thread->short_wait_nodes[i] = NO_INDEX;
    destroy_thread(wall_clock_find(clock, id));
    *map_at(&clock->threads, id) = (uintptr_t)thread;
    return thread;
}

void wall_clock_remove(struct wall_clock *clock, struct wall_thread *thread)
{
    *map_at(&clock->threads, thread->id) = 0;
    destroy_thread(thread);
}

void wall_clock_charge(struct wall_clock *clock, struct wall_thread *thread, enum sample_state state, uint32_t node,
                       uint64_t start, uint64_t length)
{
    uint64_t period = clock->stacks->samples.period;
    uint64_t count = (thread->owed[state] + length) / period;
    thread->owed[state] = (thread->owed[state] + length) % period;
    if (count && node == NO_INDEX)
        node = keep_unseen_stack(clock->stacks, thread->process, thread->id);
    for (uint32_t part; count; count -= part, start += part * period) {
        part = (uint32_t)min_u64(count, UINT32_MAX);
        collect_samples(clock->stacks, node, state, start, part);
    }
}

enum look_result wall_clock_look(struct wall_clock *clock, struct wall_thread *thread, struct scheduler_times *times)
{
    struct look look = {thread->process, thread->id};
    enum look_result result = look_at_thread(clock->stacks, &look);
    clock->was_forbidden |= result == LOOK_FORBIDDEN;
    if (result == LOOK_BLOCKED) {
        thread->wait_node = look.node;
        thread->seen_blocked = look.time;
        *times = look.times;
    }
    return result;
}

void wall_clock_deinit(struct wall_clock *clock)
{
    map_for_each (bucket, &clock->threads)
        destroy_thread((struct wall_thread *)bucket->value);
    map_deinit(&clock->threads);
    vector_deinit(&clock->changed);
}
