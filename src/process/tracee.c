/* Decodes ptrace stops, and lists the system calls that a stop interrupts. */
#include "process/tracee.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    RESTART = 512,                /* the kernel's ERESTARTSYS */
    RESTART_UNLESS_HANDLED = 514, /* its ERESTARTNOHAND */
    CALL_TRAP = SIGTRAP | 0x80,   /* under PTRACE_O_TRACESYSGOOD */
};

bool tracee_was_interrupted(int status)
{
    return WIFSTOPPED(status) && status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) == SIGTRAP;
}

bool tracee_is_at_call(int status)
{
    return WIFSTOPPED(status) && WSTOPSIG(status) == CALL_TRAP;
}

bool call_was_broken_off(int64_t result)
{
    return result == -EINTR || (result <= -RESTART && result >= -RESTART_UNLESS_HANDLED);
}

/* The signal that the thread was about to get; zero if it stopped for a ptrace event or a system call. */
static uintptr_t pending_signal(int status)
{
    return status >> 16 || tracee_is_at_call(status) ? 0 : (uintptr_t)WSTOPSIG(status);
}

void tracee_resume(pid_t thread, int status)
{
    if (status >> 16 == PTRACE_EVENT_STOP && !tracee_was_interrupted(status))
        ptrace(PTRACE_LISTEN, thread, NULL, NULL);
    else
        ptrace(PTRACE_CONT, thread, NULL, pending_signal(status));
}

void tracee_resume_to_call(pid_t thread, int status)
{
    ptrace(PTRACE_SYSCALL, thread, NULL, pending_signal(status));
}

void tracee_release(pid_t thread, int status)
{
    ptrace(PTRACE_DETACH, thread, NULL, pending_signal(status));
}

void tracee_hide_interruption(pid_t thread)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) != 0 || (int64_t)registers.orig_rax < 0 ||
        (int64_t)registers.rax != -EINTR)
        return;
    switch (registers.orig_rax) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_accept: /* the calls from here on fail with EINTR on a socket that has a timeout */
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvmmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_preadv2:
    case SYS_pwritev2:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        registers.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, thread, NULL, &registers);
        break;
    default:
        break;
    }
}
