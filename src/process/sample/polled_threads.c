/* Follows threads under ptrace, by the scheduler's counts of how long each has run and been runnable. The rest of a
 * thread's time is *unexplained*: it waited, or Graft held it in a stop, which counts as runnable.
 *
 * The counts lag while a thread has a CPU or queues for one. So the unexplained time is kept as a running balance, and
 * becomes samples only when a wait or a stop ends. Waits that were over before Graft looked count for the next one
 * that it sees, which is fair where there are many. */
#include "base/clock.h"
#include "base/numbers.h"
#include "process/sample/wall_clock.h"

struct wall_thread *polled_thread_add(struct wall_clock *clock, uint32_t process, uint32_t id)
{
    struct wall_thread *thread = wall_clock_add(clock, process, id, SAMPLE_RUNNING, monotonic_nanoseconds());
    read_scheduler_times(id, &thread->times);
    thread->polled = thread->since;
    return thread;
}

bool polled_thread_has_stirred(const struct wall_thread *thread)
{
    struct scheduler_times times;
    return thread->state != SAMPLE_WAITING || !read_scheduler_times(thread->id, &times) ||
           times.turns != thread->times.turns;
}

/* Charges up to `most` of the unexplained time, and returns how much that was. */
static uint64_t explain(struct wall_clock *clock, struct wall_thread *thread, enum sample_state state, uint32_t node,
                        uint64_t start, uint64_t most)
{
    uint64_t length = thread->unexplained > 0 ? min_u64((uint64_t)thread->unexplained, most) : 0;
    wall_clock_charge(clock, thread, state, node, start, length);
    thread->unexplained -= (int64_t)length;
    return length;
}

/* Takes in the scheduler's counts as of `now`, and ends the wait that the thread was in, if any. */
static void catch_up(struct wall_clock *clock, struct wall_thread *thread, struct scheduler_times times, uint64_t now)
{
    uint64_t ran = times.running - min_u64(times.running, thread->times.running);
    uint64_t queued = times.runnable - min_u64(times.runnable, thread->times.runnable);
    uint64_t start = thread->polled;
    uint32_t node = thread->running_node;
    thread->unexplained += (int64_t)(now - thread->polled - ran - queued);
    thread->unsampled += ran;
    if (thread->state == SAMPLE_WAITING) {
        node = thread->wait_node;
        start = thread->since + explain(clock, thread, SAMPLE_WAITING, node, thread->since, UINT64_MAX);
    }
    wall_clock_charge(clock, thread, SAMPLE_RUNNABLE, node, start, queued);
    thread->state = SAMPLE_RUNNING;
    thread->times = times.turns ? times : thread->times;
    thread->polled = now;
}

static void catch_up_to_now(struct wall_clock *clock, struct wall_thread *thread)
{
    struct scheduler_times times;
    read_scheduler_times(thread->id, &times);
    catch_up(clock, thread, times, monotonic_nanoseconds());
}

/* Charges the CPU time that no sample stands for yet to the last stack. It ended at `end`. */
static void charge_running(struct wall_clock *clock, struct wall_thread *thread, uint64_t end)
{
    wall_clock_charge(clock, thread, SAMPLE_RUNNING, thread->running_node, end - min_u64(end, thread->unsampled),
                      thread->unsampled);
    thread->unsampled = 0;
}

bool poll_thread(struct wall_clock *clock, struct wall_thread *thread)
{
    struct wall_thread seen = *thread;
    struct scheduler_times times;
    enum look_result result = wall_clock_look(clock, &seen, &times);
    if (result != LOOK_BLOCKED) {
        catch_up_to_now(clock, thread);
        return result != LOOK_ENDED;
    }
    bool has_sample = thread->state == SAMPLE_RUNNING && thread->running_node != NO_INDEX;
    catch_up(clock, thread, times, seen.seen_blocked);
    thread->state = SAMPLE_WAITING;
    thread->wait_node = seen.wait_node;
    thread->since = thread->polled - (thread->unexplained > 0 ? (uint64_t)thread->unexplained : 0);
    if (has_sample)
        charge_running(clock, thread, thread->since);
    return false;
}

void polled_thread_stopped(struct wall_clock *clock, struct wall_thread *thread, uint32_t node)
{
    uint64_t earlier = thread->polled;
    thread->running_node = node == NO_INDEX ? thread->running_node : node;
    catch_up_to_now(clock, thread);
    explain(clock, thread, SAMPLE_RUNNABLE, thread->running_node, earlier, thread->polled - earlier);
    if (node != NO_INDEX)
        charge_running(clock, thread, thread->polled);
}

void polled_thread_finish(struct wall_clock *clock, struct wall_thread *thread)
{
    catch_up_to_now(clock, thread);
    charge_running(clock, thread, thread->polled);
    uint64_t unseen = thread->unexplained > 0 ? (uint64_t)thread->unexplained : 0;
    explain(clock, thread, SAMPLE_WAITING, NO_INDEX, thread->polled - unseen, unseen);
    wall_clock_remove(clock, thread);
}
