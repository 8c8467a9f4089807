/* Looks at a child that has ended while /proc still shows it, and only then reaps it. */
#include "process/launch/ending.h"

#include "base/files/procfs.h"
#include "process/launch/exec_tracer.h"
#include "process/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int shell_status(int status)
{
    return WIFSIGNALED(status) ? status_of_signal(WTERMSIG(status)) : WEXITSTATUS(status);
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT ||
           number == SIGTRAP || number == SIGSYS;
}

static struct ending look_at(const siginfo_t *details, bool is_tracer)
{
    const uint64_t strict = 1;
    const uint64_t killed_by_seccomp = 3;
    pid_t process = details->si_pid;
    bool was_killed = details->si_code == CLD_KILLED || details->si_code == CLD_DUMPED;
    uint64_t mode = was_killed ? procfs_status_number(process, "Seccomp") : 0;
    bool has_ended = was_killed || details->si_code == CLD_EXITED;
    return (struct ending){.is_of_child = !is_tracer ||
                                          (has_ended && procfs_stat_number(process, STAT_PARENT) == (uint64_t)getpid()),
                           .is_crash = was_killed && is_fault(details->si_status),
                           .was_in_strict_mode = mode == strict || mode == killed_by_seccomp};
}

pid_t take_ending(pid_t child, int options, const struct stand_ins *traced, struct ending *ending)
{
    for (;;) {
        siginfo_t next = {0};
        if (waitid(child == ANY_CHILD ? P_ALL : P_PID, (id_t)child, &next, WEXITED | WNOWAIT | __WALL | options) != 0) {
            if (errno == EINTR)
                continue;
            return -1;
        }
        if (!next.si_pid)
            return 0;
        int status = 0;
        *ending = look_at(&next, traced);
        if (wait4(next.si_pid, &status, __WALL, &ending->usage) < 0)
            continue;
        ending->status = shell_status(status);
        if (!WIFSTOPPED(status))
            return next.si_pid;
        if (traced)
            exec_tracer_resume(traced, next.si_pid, status);
        else
            tracee_release(next.si_pid, status);
    }
}
