/* /proc/ID/syscall shows a blocked thread's stack pointer, its instruction pointer and the arguments of its system
 * call. Its stack is then read from its memory, and believed if the thread has had no turn on a CPU meanwhile.
 *
 * That file does not show the frame pointer. Mostly some function has saved it, or the instructions tell the size of
 * the stack frame. Only otherwise, as after `alloca`, is the thread stopped, and only in a call that cannot tell. */
#include "process/sample/blocked.h"

#include "base/files/procfs.h"
#include "base/numbers.h"
#include "process/tracee.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CALL_ARGUMENTS = 6,
    STOP_POLL = 20000,          /* nanoseconds between two checks of whether a thread has stopped */
    TRACED_PATIENCE = 20000000, /* nanoseconds; a traced thread that stops later is resumed by the sampler */
};

struct blocked_call {
    int64_t number; /* negative outside a system call, as in a page fault */
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t stack;
    uint64_t address;
};

bool read_scheduler_times(uint32_t thread, struct scheduler_times *times)
{
    char *text = procfs_read_text((pid_t)thread, "schedstat");
    char *rest = text;
    times->running = strtoull(rest, &rest, 10);
    times->runnable = strtoull(rest, &rest, 10);
    times->turns = strtoull(rest, &rest, 10);
    free(text);
    return times->turns;
}

static enum look_result read_call(uint32_t thread, struct blocked_call *call)
{
    char *text = procfs_read_text((pid_t)thread, "syscall");
    char *rest = text;
    *call = (struct blocked_call){strtoll(text, &rest, 10)};
    for (size_t i = 0; call->number >= 0 && i < CALL_ARGUMENTS; i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->stack = strtoull(rest, &rest, 16);
    call->address = strtoull(rest, &rest, 16);
    char first = *text;
    free(text);
    if (call->stack || first == 'r') /* "running" */
        return call->stack ? LOOK_BLOCKED : LOOK_AWAKE;
    char state = process_state((pid_t)thread);
    return first || !state || state == 'Z' || state == 'X' ? LOOK_ENDED : LOOK_FORBIDDEN;
}

static void set_register(struct unwind_registers *registers, uint32_t number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}

static struct unwind_registers registers_of(const struct blocked_call *call, const struct known_frame_pointer *known)
{
    static const uint8_t numbers[CALL_ARGUMENTS] = {5, 4, 1, 10, 8, 9}; /* DWARF's for rdi, rsi, rdx, r10, r8, r9 */
    struct unwind_registers registers = {0};
    for (size_t i = 0; call->number >= 0 && i < CALL_ARGUMENTS; i++)
        set_register(&registers, numbers[i], call->arguments[i]);
    set_register(&registers, CFI_STACK_POINTER, call->stack);
    set_register(&registers, CFI_RETURN_ADDRESS, call->address);
    if (known->stack == call->stack && known->address == call->address)
        set_register(&registers, UNWIND_FRAME_POINTER, known->value);
    return registers;
}

/* Whether the call goes on after a stop as if there had been none. One that writes might return a short count. */
static bool survives_stop(const struct blocked_call *call, bool has_just_blocked)
{
    switch (call->number) {
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_flock:
        return true;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return (int32_t)call->arguments[3] < 0 || has_just_blocked;
    case SYS_rt_sigtimedwait:
        return !call->arguments[2] || has_just_blocked;
    case SYS_accept: /* a socket may have a timeout */
    case SYS_accept4:
        return has_just_blocked;
    default:
        return false;
    }
}

bool thread_would_notice_stop(uint32_t thread)
{
    struct blocked_call call;
    return read_call(thread, &call) == LOOK_BLOCKED && process_state((pid_t)thread) == 'S' &&
           !survives_stop(&call, false);
}

/* Waits for the thread's next stop, and takes the report of it. Returns false if it ends instead. The end of a whole
 * process, and of a thread that the sampler traces, is left for others to take. */
static bool await_stop(const struct look *look, int *status)
{
    pid_t id = (pid_t)look->thread;
    uint64_t deadline = look->is_traced ? monotonic_nanoseconds() + TRACED_PATIENCE : UINT64_MAX;
    while (monotonic_nanoseconds() < deadline) {
        siginfo_t details = {0};
        if (waitid(P_PID, (id_t)id, &details, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
            return false;
        bool is_for_others = look->is_traced ? details.si_status != (SIGTRAP | PTRACE_EVENT_STOP << 8)
                                             : details.si_code != CLD_TRAPPED && look->thread == look->process &&
                                                   procfs_stat_number(id, STAT_PARENT) == (uint64_t)getpid();
        if (details.si_pid)
            return !is_for_others && waitpid(id, status, __WALL) == id && WIFSTOPPED(*status);
        if (look->thread == look->process && process_state(id) == 'Z') /* no report comes while other threads live */
            return false;
        nanosleep(&(struct timespec){.tv_nsec = STOP_POLL}, NULL);
    }
    return false;
}

/* Stops the thread to read its frame pointer. Returns false if it was not disturbed. */
static bool learn_frame_pointer(const struct look *look)
{
    pid_t id = (pid_t)look->thread;
    struct user_regs_struct saved;
    int status;
    if ((!look->is_traced && ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0) ||
        ptrace(PTRACE_INTERRUPT, id, NULL, NULL) != 0)
        return false;
    if (!await_stop(look, &status))
        return true;
    if (ptrace(PTRACE_GETREGS, id, NULL, &saved) == 0)
        *look->known = (struct known_frame_pointer){saved.rsp, saved.rip, saved.rbp};
    tracee_hide_interruption(id);
    (look->is_traced ? tracee_resume : tracee_release)(id, status);
    return true;
}

enum look_result look_at_thread(struct stack_collector *collector, struct look *look)
{
    struct blocked_call call;
    struct scheduler_times after;
    read_scheduler_times(look->thread, &after);
    enum look_result result = read_call(look->thread, &call);
    if (result != LOOK_BLOCKED)
        return result;
    look->time = monotonic_nanoseconds();
    struct unwind_registers registers = registers_of(&call, look->known);
    struct unwind_walk walk = walk_sampled_stack(collector, look->process, look->thread, &registers, (struct span){0});
    read_scheduler_times(look->thread, &look->times);
    if (look->times.turns != after.turns || look->times.running != after.running)
        return LOOK_AWAKE;
    if (walk.lacks_register && !(registers.known >> UNWIND_FRAME_POINTER & 1) &&
        survives_stop(&call, look->has_just_blocked) && learn_frame_pointer(look)) {
        /* The stack lies as it did if the thread stopped where it had waited. */
        registers = registers_of(&call, look->known);
        walk = walk_sampled_stack(collector, look->process, look->thread, &registers, (struct span){0});
        if (walk.end != UNWIND_COMPLETE)
            return LOOK_AWAKE;
    }
    look->node = keep_walked_stack(collector, &walk);
    return LOOK_BLOCKED;
}
