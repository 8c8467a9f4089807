/* Samples by ptrace, where perf events are forbidden. On each tick, every running thread whose CPU time is ahead of
 * its samples is interrupted, and its stack is walked. With --wall, blocked threads are polled too, and a sample stands
 * for all the CPU time since the last. */
#include "base/files/procfs.h"
#include "base/numbers.h"
#include "process/sample/sampler.h"
#include "process/tracee.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCHEDULER_TICK (NANOSECONDS / 100) /* at most; a running thread's CPU time is that much out of date */

#define LATELY (NANOSECONDS / 50) /* a thread that blocked less long ago is polled on every tick */

enum {
    IDLE_POLLS = 8 /* how many of the other blocked threads are polled on a tick */
};

/* The thread's CPU time in nanoseconds; UINT64_MAX / 2 if /proc does not tell, so that a sample is always due. */
static uint64_t cpu_time(pid_t thread)
{
    char *text = procfs_read_text(thread, "schedstat");
    uint64_t time = *text ? strtoull(text, NULL, 10) : UINT64_MAX / 2;
    free(text);
    return time;
}

/* Finds a thread, and adds it if it is new. */
static struct traced_thread *thread_with_id(struct sampler *sampler, pid_t id)
{
    struct traced_thread *thread = vector_floor(&sampler->threads, (uint64_t)id);
    if (thread && thread->id == (uint64_t)id)
        return thread;
    uint64_t time = cpu_time(id);
    vector_push(&sampler->threads, (struct traced_thread){(uint64_t)id, time == UINT64_MAX / 2 ? 0 : time,
                                                          (uint32_t)procfs_status_number(id, "Tgid"), false});
    /* Until its exec, a command that Graft starts is still Graft. */
    if (sampler->stacks.samples.is_wall && (!sampler->stacks.is_from_exec || sampler->threads.count > 1))
        polled_thread_add(&sampler->wall, vector_last(&sampler->threads)->process, (uint32_t)id);
    vector_sort_by_key(&sampler->threads);
    return vector_floor(&sampler->threads, (uint64_t)id);
}

static void stop_polling(struct sampler *sampler, const struct traced_thread *thread)
{
    struct wall_thread *polled = wall_clock_find(&sampler->wall, (uint32_t)thread->id);
    if (polled)
        polled_thread_finish(&sampler->wall, polled);
}

static void forget_thread(struct sampler *sampler, struct traced_thread *thread)
{
    stop_polling(sampler, thread);
    memmove(thread, thread + 1, (size_t)(vector_last(&sampler->threads) - thread) * sizeof *thread);
    sampler->threads.count--;
}

struct error *stopping_sampler_start(struct sampler *sampler, pid_t process)
{
    const uintptr_t options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
                              PTRACE_O_TRACESYSGOOD | (sampler->stacks.samples.is_wall ? PTRACE_O_TRACEEXIT : 0);
    struct scheduler_times own_times;
    if (sampler->stacks.samples.is_wall && !read_scheduler_times((uint32_t)getpid(), &own_times))
        return error_create("--wall needs perf events or /proc/PID/schedstat, and this system offers neither");
    index_vector threads = {0};
    procfs_list_threads(process, &threads);
    int cause = ESRCH;
    vector_for_each (thread, &threads) {
        if (ptrace(PTRACE_SEIZE, *thread, NULL, options) == 0)
            thread_with_id(sampler, (pid_t)*thread);
        else
            cause = errno;
    }
    vector_deinit(&threads);
    errno = cause;
    return sampler->threads.count ? NULL : ptrace_refusal(process);
}

/* Reads the thread's name, and its process's mappings unless that is `*fresh`, whose mappings were just read. */
static void refresh(struct sampler *sampler, const struct traced_thread *thread, uint32_t *fresh)
{
    process_table_name_live(&sampler->stacks.processes, (pid_t)thread->id);
    if (thread->process != *fresh)
        error_destroy(process_table_read_live(&sampler->stacks.processes, (pid_t)thread->process));
    collect_files(&sampler->stacks);
    *fresh = thread->process;
}

static void interrupt_running(struct sampler *sampler)
{
    uint32_t fresh = 0;
    vector_for_each (thread, &sampler->threads) {
        pid_t id = (pid_t)thread->id;
        if (thread->is_wanted || process_state(id) != 'R' || thread->sampled_time > cpu_time(id) + SCHEDULER_TICK)
            continue;
        refresh(sampler, thread, &fresh);
        thread->is_wanted = ptrace(PTRACE_INTERRUPT, id, NULL, NULL) == 0;
    }
}

/* A tick of --wall. Threads that have long been blocked take turns, so that any number of them cost the same. */
static void poll_threads(struct sampler *sampler)
{
    uint64_t now = monotonic_nanoseconds();
    size_t first = sampler->next_idle;
    size_t idle_polls = 0;
    uint32_t fresh = 0;
    for (size_t i = 0; i < sampler->threads.count; i++) {
        size_t index = (first + i) % sampler->threads.count;
        struct traced_thread *thread = &sampler->threads.items[index];
        struct wall_thread *polled = wall_clock_find(&sampler->wall, (uint32_t)thread->id);
        if (!polled || thread->is_wanted)
            continue;
        if (polled->state == SAMPLE_WAITING && polled->polled + LATELY < now) {
            if (idle_polls++ >= IDLE_POLLS)
                continue;
            sampler->next_idle = index + 1;
        }
        if (!polled_thread_has_stirred(polled))
            continue;
        refresh(sampler, thread, &fresh);
        if (poll_thread(&sampler->wall, polled))
            thread->is_wanted = ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL) == 0;
    }
}

/* Returns the node of a stopped thread's stack; NO_INDEX if there is none, or if only its address is wanted. */
static uint32_t read_stack(struct stack_collector *stacks, const struct traced_thread *thread)
{
    struct user_regs_struct saved;
    if (ptrace(PTRACE_GETREGS, thread->id, NULL, &saved) != 0)
        return NO_INDEX;
    if (stacks->take_address) {
        stacks->take_address(stacks->context, thread->process, saved.rip);
        return NO_INDEX;
    }
    const struct unwind_registers registers = {{saved.rax, saved.rdx, saved.rcx, saved.rbx, saved.rsi, saved.rdi,
                                                saved.rbp, saved.rsp, saved.r8, saved.r9, saved.r10, saved.r11,
                                                saved.r12, saved.r13, saved.r14, saved.r15, saved.rip},
                                               UNWIND_ALL_KNOWN};
    struct unwind_walk walk =
        walk_sampled_stack(stacks, thread->process, (uint32_t)thread->id, &registers, (struct span){0});
    return keep_walked_stack(stacks, &walk);
}

static void take_stop(struct sampler *sampler, struct traced_thread *thread, int status)
{
    struct wall_thread *polled = wall_clock_find(&sampler->wall, (uint32_t)thread->id);
    bool is_sample = (tracee_was_interrupted(status) || tracee_is_at_call(status)) && thread->is_wanted;
    /* Even a signal that the program ignores wakes a traced thread. One with a handler still ends the call. */
    if (tracee_was_interrupted(status) || !(status >> 16))
        tracee_hide_interruption((pid_t)thread->id);
    uint32_t node = is_sample ? read_stack(&sampler->stacks, thread) : NO_INDEX;
    thread->sampled_time += is_sample ? sampler->period : 0;
    if (polled)
        polled_thread_stopped(&sampler->wall, polled, node);
    else if (node != NO_INDEX)
        collect_samples(&sampler->stacks, node, SAMPLE_RUNNING, monotonic_nanoseconds() - sampler->period, 1);
    if (status >> 16 == PTRACE_EVENT_EXEC && sampler->stacks.samples.is_wall && !polled)
        polled_thread_add(&sampler->wall, thread->process, (uint32_t)thread->id);
    if (status >> 16 == PTRACE_EVENT_EXEC)
        process_table_note_exec(&sampler->stacks.processes, thread->process);
    if (status >> 16 == PTRACE_EVENT_EXIT)
        stop_polling(sampler, thread);
}

/* A thread that runs exec takes the ID of its process, and no report says that its own has gone. */
static void forget_former_id(struct sampler *sampler, pid_t id)
{
    uint64_t former;
    if (ptrace(PTRACE_GETEVENTMSG, id, NULL, &former) != 0 || former == (uint64_t)id)
        return;
    struct traced_thread *thread = vector_floor(&sampler->threads, former);
    if (thread && thread->id == former)
        forget_thread(sampler, thread);
}

/* What becomes of a thread after its next stop. */
enum sequel {
    SEQUEL_RESUME,
    SEQUEL_RELEASE,     /* once it has finished its bulk call, if it has one */
    SEQUEL_RELEASE_NOW, /* even with a short count */
};

/* Returns whether the thread is still traced. */
static bool handle_stop(struct sampler *sampler, struct traced_thread *thread, int status, enum sequel sequel)
{
    pid_t id = (pid_t)thread->id;
    bool may_be_cut_short = bulk_call_take_stop(&thread->bulk, id, status, thread->is_wanted);
    take_stop(sampler, thread, status);
    thread->is_wanted = false;
    if (may_be_cut_short && sequel != SEQUEL_RELEASE_NOW)
        bulk_call_go_on(&thread->bulk, id);
    if (thread->bulk.stage == BULK_NONE) {
        (sequel == SEQUEL_RESUME ? tracee_resume : tracee_release)(id, status);
        return sequel == SEQUEL_RESUME;
    }
    tracee_resume_to_call(id, status);
    return true;
}

static void handle_report(struct sampler *sampler, struct watch *watch, pid_t id, int status, enum sequel sequel)
{
    if (status >> 16 == PTRACE_EVENT_EXEC)
        forget_former_id(sampler, id);
    struct traced_thread *thread = thread_with_id(sampler, id);
    if (!WIFSTOPPED(status) || !handle_stop(sampler, thread, status, sequel))
        forget_thread(sampler, thread);
    if (!WIFSTOPPED(status) && id == watch->process) {
        watch->has_ended = true;
        watch->status = status;
    }
}

/* Interrupts the threads that are in a bulk call, and returns whether there are any. */
static bool interrupt_bulk_calls(const struct sampler *sampler)
{
    bool has_any = false;
    vector_for_each (thread, &sampler->threads)
        if (thread->bulk.stage != BULK_NONE)
            has_any |= ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL) == 0;
    return has_any;
}

static void handle_reports(struct sampler *sampler, struct watch *watch, enum sequel sequel)
{
    int status;
    for (pid_t id; (id = waitpid(-1, &status, __WALL | WNOHANG)) > 0;)
        handle_report(sampler, watch, id, status, sequel);
}

/* Stops tracing all threads. One that has not stopped after a while, as when it waits for a disk, is released when
 * Graft ends. So is one of a running process that would notice the stop, since the kernel then needs none.
 * But a thread in a bulk call must get its own registers back. */
static void release_all(struct sampler *sampler, struct watch *watch, const sigset_t *reports)
{
    const struct timespec patience = {.tv_nsec = NANOSECONDS / 5};
    for (size_t i = sampler->threads.count; i-- > 0;) {
        struct traced_thread *thread = &sampler->threads.items[i];
        if (thread->bulk.stage != BULK_NONE)
            continue;
        if (!sampler->stacks.is_from_exec && thread_would_notice_stop((uint32_t)thread->id))
            forget_thread(sampler, thread);
        else
            ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
    }
    uint64_t deadline = monotonic_nanoseconds() + NANOSECONDS;
    do {
        handle_reports(sampler, watch, monotonic_nanoseconds() < deadline ? SEQUEL_RELEASE : SEQUEL_RELEASE_NOW);
    } while (sampler->threads.count && sigtimedwait(reports, NULL, &patience) > 0);
    while (interrupt_bulk_calls(sampler)) {
        sigtimedwait(reports, NULL, &patience);
        handle_reports(sampler, watch, SEQUEL_RELEASE_NOW);
    }
    vector_for_each (thread, &sampler->threads)
        stop_polling(sampler, thread);
}

void stopping_sampler_run(struct sampler *sampler, struct watch *watch)
{
    sigset_t reports;
    sigset_t mask;
    sigemptyset(&reports);
    sigaddset(&reports, SIGCHLD);
    sigprocmask(SIG_BLOCK, &reports, &mask);
    if (sampler->stacks.samples.is_wall)
        poll_threads(sampler);
    for (uint64_t tick = monotonic_nanoseconds() + sampler->period; watch_goes_on(watch);) {
        handle_reports(sampler, watch, SEQUEL_RESUME);
        uint64_t now = monotonic_nanoseconds();
        if (now < tick) {
            sigtimedwait(&reports, NULL, &(struct timespec){.tv_nsec = (long)min_u64(tick - now, SCHEDULER_TICK)});
        } else {
            (sampler->stacks.samples.is_wall ? poll_threads : interrupt_running)(sampler);
            tick = max_u64(tick + sampler->period, now);
        }
    }
    release_all(sampler, watch, &reports);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}
