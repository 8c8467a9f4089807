/* Follows threads by the kernel's records of context switches, which any user may have for their own processes.
 *
 * A record says when a thread left or got a CPU, and whether it was preempted. It does not say when a blocked thread
 * was woken. But the scheduler counts all the time that a thread was runnable; what preemptions do not explain of that
 * lay at the ends of its waits.
 *
 * A short wait may be over before Graft looks. Of many such waits it sees a fair sample, so one that it missed counts
 * for the last stack that it saw in a wait of about that length. */
#include "base/clock.h"
#include "base/numbers.h"
#include "process/sample/wall_clock.h"

enum {
    SHORTEST_CLASS = 62500, /* nanoseconds; each further class reaches twice as far */
    LOOKS_AT_ONCE = 64,     /* more would keep the kernel's buffers waiting */
    NEARBY_PERIODS = 32,
};

static void list_as_changed(struct wall_clock *clock, struct wall_thread *thread)
{
    if (!thread->is_listed)
        vector_push(&clock->changed, thread->id);
    thread->is_listed = true;
}

/* Until an event or a look shows otherwise, the thread is taken to wait. */
void switches_add_thread(struct wall_clock *clock, uint32_t process, uint32_t id)
{
    struct wall_thread *thread = wall_clock_add(clock, process, id, SAMPLE_WAITING, clock->stacks->started_at);
    read_scheduler_times(id, &thread->times);
    list_as_changed(clock, thread);
}

static struct wall_thread *thread_of_event(struct wall_clock *clock, uint32_t process, uint32_t id, uint64_t time)
{
    struct wall_thread *thread = wall_clock_find(clock, id);
    if (!thread) {
        thread = wall_clock_add(clock, process, id, SAMPLE_RUNNING, time);
        read_scheduler_times(id, &thread->times);
    }
    return thread;
}

/* Ends the thread's state at `time`. */
static void end_state(struct wall_clock *clock, struct wall_thread *thread, uint64_t time)
{
    uint64_t start = min_u64(thread->since, time);
    bool was_seen = thread->seen_blocked >= start && thread->seen_blocked <= time;
    if (thread->state == SAMPLE_RUNNING) {
        thread->unsampled += time - start;
    } else if (thread->state == SAMPLE_RUNNABLE) {
        wall_clock_charge(clock, thread, SAMPLE_RUNNABLE, thread->running_node, start, time - start);
        thread->times.runnable += time - start;
    } else {
        vector_push(&thread->ended_waits, (struct ended_wait){start, was_seen ? thread->seen_blocked : start, time,
                                                              was_seen ? thread->wait_node : NO_INDEX});
        list_as_changed(clock, thread);
    }
    thread->since = time;
}

static uint32_t stack_of_wait(struct wall_thread *thread, uint32_t seen, uint64_t length)
{
    for (size_t i = 0; i < WAIT_CLASSES; i++) {
        if (length < (uint64_t)SHORTEST_CLASS << i) {
            thread->short_wait_nodes[i] = seen == NO_INDEX ? thread->short_wait_nodes[i] : seen;
            return thread->short_wait_nodes[i];
        }
    }
    return seen;
}

/* Turns the ended waits into samples. The time spent runnable is shared out among them, by how long each may have
 * been so. */
static void settle_waits(struct wall_clock *clock, struct wall_thread *thread)
{
    struct scheduler_times now;
    uint64_t doubtful = 0;
    if (!thread->ended_waits.count)
        return;
    read_scheduler_times(thread->id, &now);
    vector_for_each (wait, &thread->ended_waits)
        doubtful += wait->end - wait->last_seen;
    uint64_t runnable = min_u64(now.runnable - min_u64(now.runnable, thread->times.runnable), doubtful);
    thread->times.runnable += runnable;
    double share = doubtful ? (double)runnable / (double)doubtful : 0;
    vector_for_each (wait, &thread->ended_waits) {
        uint64_t woken = wait->end - (uint64_t)(share * (double)(wait->end - wait->last_seen));
        uint32_t node = stack_of_wait(thread, wait->node, woken - wait->start);
        wall_clock_charge(clock, thread, SAMPLE_WAITING, node, wait->start, woken - wait->start);
        wall_clock_charge(clock, thread, SAMPLE_RUNNABLE, node, woken, wait->end - woken);
    }
    thread->ended_waits.count = 0;
}

/* Where the user may not see the kernel, a sample that falls there is dropped. The switches tell how many were. They
 * count for `node` if they are few, since the thread was then at about that place. */
static void add_kernel_time(struct wall_clock *clock, struct wall_thread *thread, uint32_t node, uint64_t end)
{
    uint64_t period = clock->stacks->samples.period;
    if (thread->unsampled < 2 * period)
        return;
    uint64_t length = (thread->unsampled / period - 1) * period;
    if (node == NO_INDEX || length > NEARBY_PERIODS * period)
        node = keep_unseen_stack(clock->stacks, thread->process, thread->id);
    wall_clock_charge(clock, thread, SAMPLE_RUNNING, add_kernel_frame(&clock->stacks->samples, node),
                      end - min_u64(end, length), length);
    thread->unsampled -= length;
}

static void finish_thread(struct wall_clock *clock, struct wall_thread *thread, uint64_t time)
{
    end_state(clock, thread, time);
    settle_waits(clock, thread);
    if (clock->is_kernel_hidden)
        add_kernel_time(clock, thread, thread->running_node, time);
    wall_clock_remove(clock, thread);
}

/* Two switches in one direction mean that records were lost, or that the thread was running at the start. The time
 * between them is left out. */
static void take_switch(struct wall_clock *clock, struct wall_thread *thread, uint16_t flags, uint64_t time)
{
    bool leaves = flags & PERF_RECORD_MISC_SWITCH_OUT;
    if (leaves == (thread->state == SAMPLE_RUNNING))
        end_state(clock, thread, time);
    thread->since = time;
    thread->state = flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SAMPLE_RUNNABLE : SAMPLE_WAITING;
    thread->state = leaves ? thread->state : SAMPLE_RUNNING;
    if (thread->state == SAMPLE_WAITING)
        list_as_changed(clock, thread);
}

void switches_take_event(struct wall_clock *clock, const struct perf_event_header *header, struct span body,
                         uint64_t time)
{
    struct cursor event = cursor_over(body);
    uint32_t process = cursor_u32(&event);
    if (header->type == PERF_RECORD_SWITCH) {
        take_switch(clock, thread_of_event(clock, process, cursor_u32(&event), time), header->misc, time);
    } else if (header->type == PERF_RECORD_COMM) { /* the first event of a command that Graft started */
        thread_of_event(clock, process, cursor_u32(&event), time);
    } else if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) {
        cursor_u32(&event); /* the parent */
        uint32_t id = cursor_u32(&event);
        struct wall_thread *thread = wall_clock_find(clock, id);
        if (header->type == PERF_RECORD_FORK)
            wall_clock_add(clock, process, id, SAMPLE_RUNNABLE, time);
        else if (thread)
            finish_thread(clock, thread, time);
    }
}

void switches_take_sample(struct wall_clock *clock, const struct perf_sample *sample, uint32_t node)
{
    uint64_t period = clock->stacks->samples.period;
    struct wall_thread *thread = thread_of_event(clock, sample->process, sample->thread, sample->time);
    if (thread->state == SAMPLE_RUNNING)
        end_state(clock, thread, sample->time);
    thread->state = SAMPLE_RUNNING;
    thread->since = sample->time;
    thread->running_node = node;
    thread->unsampled -= min_u64(thread->unsampled, period);
    if (clock->is_kernel_hidden)
        add_kernel_time(clock, thread, node, sample->time - period);
}

/* Returns false if the thread needs another look. */
static bool look_if_waiting(struct wall_clock *clock, struct wall_thread *thread)
{
    struct scheduler_times times;
    if (thread->state != SAMPLE_WAITING || thread->seen_blocked >= thread->since)
        return true;
    enum look_result result = wall_clock_look(clock, thread, &times);
    if (result == LOOK_ENDED && thread->since == clock->stacks->started_at)
        wall_clock_remove(clock, thread); /* it may have ended before, and then no event will come */
    return result != LOOK_AWAKE;
}

void switches_settle(struct wall_clock *clock)
{
    index_vector changed = clock->changed;
    clock->changed = (index_vector){0};
    for (size_t i = 0; i < changed.count; i++) {
        /* Those that had no turn now come first next time. */
        size_t index = changed.count > LOOKS_AT_ONCE ? (i + LOOKS_AT_ONCE) % changed.count : i;
        struct wall_thread *thread = wall_clock_find(clock, changed.items[index]);
        if (!thread)
            continue;
        thread->is_listed = false;
        if (index < LOOKS_AT_ONCE)
            settle_waits(clock, thread);
        if (index >= LOOKS_AT_ONCE || !look_if_waiting(clock, thread))
            list_as_changed(clock, thread);
    }
    vector_deinit(&changed);
}

void switches_finish(struct wall_clock *clock)
{
    index_vector ids = {0};
    uint64_t now = monotonic_nanoseconds();
    map_for_each (bucket, &clock->threads)
        if (bucket->value)
            vector_push(&ids, ((const struct wall_thread *)bucket->value)->id);
    vector_for_each (id, &ids)
        finish_thread(clock, wall_clock_find(clock, *id), now);
    vector_deinit(&ids);
}
