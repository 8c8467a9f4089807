/* Polls a watched process, and looks for the signals that end a watch among those that are blocked and pending. */
#include "process/watch.h"

#include "base/files/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&signals, SIGHUP);
    return signals;
}

struct watch watch_of_child(pid_t child)
{
    return (struct watch){.process = child, .is_child = true};
}

struct watch watch_decided_by(pid_t process, bool (*goes_on)(void *context), void *context)
{
    return (struct watch){.process = process, .goes_on = goes_on, .context = context};
}

struct error *watch_find_process(pid_t id, pid_t *process)
{
    *process = (pid_t)procfs_status_number(id, "Tgid");
    if (!*process || !process_is_alive(*process))
        return error_create("process %d: no such process; `pidof NAME` finds one", id);
    return *process == getpid() ? error_create("process %d: is Graft itself; name another", id) : NULL;
}

struct error *watch_begin(pid_t process, struct watch *watch)
{
    *watch = (struct watch){0};
    TRY(watch_find_process(process, &watch->process));
    sigset_t signals = ending_signals();
    sigprocmask(SIG_BLOCK, &signals, &watch->mask);
    return NULL;
}

void watch_set_duration(struct watch *watch, uint64_t nanoseconds)
{
    watch->deadline = nanoseconds ? monotonic_nanoseconds() + nanoseconds : 0;
}

bool watch_goes_on(struct watch *watch)
{
    if (watch->goes_on)
        return watch->goes_on(watch->context);
    if (watch->is_child) {
        siginfo_t details = {0};
        if (!watch->has_ended && waitid(P_PID, (id_t)watch->process, &details, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            details.si_pid && details.si_code != CLD_TRAPPED && details.si_code != CLD_STOPPED)
            watch->has_ended = waitpid(watch->process, &watch->status, 0) > 0;
        return !watch->has_ended;
    }
    sigset_t pending;
    sigset_t signals = ending_signals();
    sigpending(&pending);
    sigandset(&pending, &pending, &signals);
    return sigisemptyset(&pending) && !watch->has_ended && process_is_alive(watch->process) &&
           (!watch->deadline || monotonic_nanoseconds() < watch->deadline);
}

void watch_finish(const struct watch *watch)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigtimedwait(&interrupt, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &watch->mask, NULL);
}

pid_t living_thread(pid_t process)
{
    index_vector threads = {0};
    pid_t found = process;
    if (process_state(process) == 'Z')
        procfs_list_threads(process, &threads);
    vector_for_each (thread, &threads)
        if (found == process && process_state((pid_t)*thread) != 'Z')
            found = (pid_t)*thread;
    vector_deinit(&threads);
    return found;
}

struct error *ptrace_refusal(pid_t process)
{
    int cause = errno;
    uint64_t tracer = procfs_status_number(living_thread(process), "TracerPid");
    if (cause == ESRCH || !process_is_alive(process))
        return error_create("process %d: has ended", process);
    if (tracer)
        return error_create("process %d: ptrace is refused, since process %" PRIu64 " traces it; detach that first",
                            process, tracer);
    if (geteuid() && procfs_status_number(process, "Uid") != geteuid())
        return error_create(
            "process %d: ptrace is refused, since it is another user's; run Graft as that user or as root", process);
    return error_create("process %d: ptrace is refused; run Graft as root, set kernel.yama.ptrace_scope to 0, or give "
                        "the container CAP_SYS_PTRACE",
                        process);
}
