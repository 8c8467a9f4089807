/* Stops threads with PTRACE_SEIZE and PTRACE_INTERRUPT, while they may be starting, ending or calling exec. A timer
 * interrupts every wait, so that Graft can reap ended threads and give up on a stuck one. */
#include "process/attach/frozen.h"

#include "base/files/procfs.h"
#include "base/memory.h"
#include "process/tracee.h"
#include "process/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MICROSECONDS = 5000,
    PATIENCE_SECONDS = 10,
};

/* For on_tick. It is set only while PTRACE_SEIZE runs. */
static const struct frozen_process *volatile being_seized;

/* Waits for a thread's next event without consuming it. A signal whose stop has been consumed would be lost if Graft
 * were killed. */
static int peek_at_thread(pid_t id, siginfo_t *details, int options)
{
    *details = (siginfo_t){0};
    return waitid(P_PID, (id_t)id, details, WEXITED | WNOWAIT | __WALL | options);
}

/* Reaps the traced threads that have ended. An exec in the process waits for that, and so does the report that the
 * main thread has ended. */
static void collect_ended_threads(const struct frozen_process *process)
{
    vector_for_each (thread, &process->threads) {
        siginfo_t details;
        if (thread->id != process->id && peek_at_thread(thread->id, &details, WNOHANG) == 0 && details.si_pid &&
            details.si_code != CLD_TRAPPED)
            waitpid(thread->id, NULL, __WALL | WNOHANG);
    }
}

/* The timer's signal makes a wait fail with EINTR. The exception is PTRACE_SEIZE, which blocks during an exec and is
 * always restarted. So the threads for which that exec waits are reaped from here. */
static void on_tick(int signal_number)
{
    (void)signal_number;
    int cause = errno;
    if (being_seized)
        collect_ended_threads(being_seized);
    errno = cause;
}

static void set_ticks(suseconds_t microseconds)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static bool has_ended(pid_t thread)
{
    char state = process_state(thread);
    return !state || state == 'Z' || state == 'X';
}

bool frozen_await_any_stop(struct frozen_process *process, struct frozen_thread *thread)
{
    uint64_t deadline = monotonic_nanoseconds() + PATIENCE_SECONDS * NANOSECONDS;
    siginfo_t details;
    while (peek_at_thread(thread->id, &details, 0) != 0) {
        if (errno != EINTR || process->stuck_thread)
            return false;
        collect_ended_threads(process);
        if (thread->id == process->id && has_ended(thread->id))
            return false;
        if (monotonic_nanoseconds() > deadline)
            process->stuck_thread = thread->id;
    }
    if (details.si_code != CLD_TRAPPED)
        waitpid(thread->id, NULL, __WALL | WNOHANG);
    thread->status = W_STOPCODE(details.si_status);
    return details.si_code == CLD_TRAPPED;
}

bool frozen_await_interrupt(struct frozen_process *process, struct frozen_thread *thread)
{
    while (frozen_await_any_stop(process, thread)) {
        if (thread->status >> 16 == PTRACE_EVENT_STOP) {
            tracee_hide_interruption(thread->id);
            return ptrace(PTRACE_GETREGS, thread->id, NULL, &thread->registers) == 0;
        }
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
        tracee_resume(thread->id, thread->status);
    }
    return false;
}

static bool is_frozen(const struct frozen_process *process, pid_t id)
{
    vector_for_each (thread, &process->threads)
        if (thread->id == id)
            return true;
    return false;
}

/* Traces and interrupts a thread. PTRACE_SEIZE may fail because Graft traces it already, since a thread that calls
 * exec takes over the main thread's ID. So PTRACE_INTERRUPT decides. */
static struct error *seize(struct frozen_process *process, pid_t id)
{
    being_seized = process;
    int cause = ptrace(PTRACE_SEIZE, id, NULL, PTRACE_O_TRACESYSGOOD) == 0 ? ESRCH : errno;
    being_seized = NULL;
    if (ptrace(PTRACE_INTERRUPT, id, NULL, NULL) == 0) {
        vector_push(&process->threads, (struct frozen_thread){.id = id});
        return NULL;
    }
    if (cause == ESRCH || has_ended(id))
        return NULL;
    errno = cause;
    return ptrace_refusal(process->id);
}

static void forget_thread(struct frozen_process *process, size_t index)
{
    process->threads.items[index] = process->threads.items[--process->threads.count];
}

static struct error *freeze_new_threads(struct frozen_process *process)
{
    index_vector ids = {0};
    size_t stopped = process->threads.count;
    struct error *error = NULL;
    procfs_list_threads(process->id, &ids);
    vector_for_each (id, &ids)
        if (!error && !is_frozen(process, (pid_t)*id) && !((pid_t)*id == process->id && has_ended(process->id)))
            error = seize(process, (pid_t)*id);
    vector_deinit(&ids);
    for (size_t i = process->threads.count; i-- > stopped;)
        if (!frozen_await_interrupt(process, &process->threads.items[i]))
            forget_thread(process, i);
    if (!error && process->stuck_thread)
        return error_create("process %d: its thread %d waits in the kernel and does not stop; try again later",
                            process->id, process->stuck_thread);
    return error;
}

/* Whether all threads are stopped. A listing in /proc can miss a thread whose creator has just ended, so the
 * kernel's count decides. The count is read before the stopped threads are checked, since an exec or an exit ends
 * even those. */
static bool holds_every_thread(struct frozen_process *process)
{
    bool first_has_ended = has_ended(process->id);
    uint64_t count = procfs_status_number(process->id, "Threads");
    for (size_t i = process->threads.count; i-- > 0;) {
        struct frozen_thread *thread = &process->threads.items[i];
        if (ptrace(PTRACE_GETREGS, thread->id, NULL, &thread->registers) != 0 &&
            !frozen_await_interrupt(process, thread))
            forget_thread(process, i);
    }
    return !count || (process->threads.count + first_has_ended == count && first_has_ended == has_ended(process->id));
}

/* Blocks SIGTSTP, since suspending Graft with Ctrl-Z would leave the process frozen. */
static void hold_back_job_control(sigset_t *old_mask)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigprocmask(SIG_BLOCK, &signals, old_mask);
}

struct error *freeze(pid_t id, struct frozen_process *process)
{
    *process = (struct frozen_process){.id = id, .memory = -1};
    hold_back_job_control(&process->own_mask);
    set_ticks(TICK_MICROSECONDS);
    do
        TRY(freeze_new_threads(process));
    while (!holds_every_thread(process));
    errno = ESRCH;
    if (!process->threads.count)
        return ptrace_refusal(id);
    char *path = text_format("/proc/%d/mem", process->threads.items[0].id);
    process->memory = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    if (process->memory < 0)
        return ptrace_refusal(id);
    return regions_read(process->threads.items[0].id, &process->regions);
}

void thaw(struct frozen_process *process)
{
    vector_for_each (thread, &process->threads)
        tracee_release(thread->id, thread->status);
    collect_ended_threads(process);
    if (process->memory >= 0)
        close(process->memory);
    if (process->id) {
        set_ticks(0);
        sigprocmask(SIG_SETMASK, &process->own_mask, NULL);
    }
    vector_deinit(&process->threads);
    regions_deinit(&process->regions);
}

bool frozen_read(const struct frozen_process *process, uint64_t address, void *bytes, size_t size)
{
    return pread(process->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool frozen_write(const struct frozen_process *process, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(process->memory, bytes, size, (off_t)address) == (ssize_t)size;
}
