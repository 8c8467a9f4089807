/* /proc/ID/syscall shows a blocked thread's stack pointer, its instruction pointer and the arguments of its system
 * call. Its stack is then read from its memory, and believed if the thread has had no turn on a CPU meanwhile.
 *
 * That file does not show the frame pointer, so the walk has to do without; see infer_frame_pointer_of_file. A stop
 * would show it, but the thread may wake just before, and the stop would then cut its next write short. */
#include "process/sample/blocked.h"

#include "base/files/procfs.h"
#include "base/numbers.h"

#include <sys/syscall.h>

enum {
    CALL_ARGUMENTS = 6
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

static struct unwind_registers registers_of(const struct blocked_call *call)
{
    static const uint8_t numbers[CALL_ARGUMENTS] = {5, 4, 1, 10, 8, 9}; /* DWARF's for rdi, rsi, rdx, r10, r8, r9 */
    struct unwind_registers registers = {0};
    for (size_t i = 0; call->number >= 0 && i < CALL_ARGUMENTS; i++)
        set_register(&registers, numbers[i], call->arguments[i]);
    set_register(&registers, CFI_STACK_POINTER, call->stack);
    set_register(&registers, CFI_RETURN_ADDRESS, call->address);
    return registers;
}

/* Whether the call goes on after a stop as if there had been none. One that writes might return a short count. */
static bool survives_stop(const struct blocked_call *call)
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
        return (int32_t)call->arguments[3] < 0;
    case SYS_rt_sigtimedwait:
        return !call->arguments[2];
    default:
        return false;
    }
}

bool thread_would_notice_stop(uint32_t thread)
{
    struct blocked_call call;
    return read_call(thread, &call) == LOOK_BLOCKED && process_state((pid_t)thread) == 'S' && !survives_stop(&call);
}

/* The thread may have loaded a library, and blocked in it, since the mappings were last brought up to date. */
static struct unwind_walk walk_blocked_stack(struct stack_collector *collector, const struct look *look,
                                             const struct unwind_registers *registers)
{
    uint64_t bias;
    struct unwind_walk walk = walk_sampled_stack(collector, look->process, look->thread, registers, (struct span){0});
    if (walk.end == UNWIND_COMPLETE || collected_file_at(collector, look->process, walk.frames[walk.count - 1], &bias))
        return walk;
    error_destroy(process_table_read_live(&collector->processes, (pid_t)look->process));
    collect_files(collector);
    return walk_sampled_stack(collector, look->process, look->thread, registers, (struct span){0});
}

enum look_result look_at_thread(struct stack_collector *collector, struct look *look)
{
    struct blocked_call call;
    struct scheduler_times before;
    read_scheduler_times(look->thread, &before);
    enum look_result result = read_call(look->thread, &call);
    if (result != LOOK_BLOCKED)
        return result;
    look->time = monotonic_nanoseconds();
    struct unwind_registers registers = registers_of(&call);
    struct unwind_walk walk = walk_blocked_stack(collector, look, &registers);
    read_scheduler_times(look->thread, &look->times);
    if (look->times.turns != before.turns || look->times.running != before.running)
        return LOOK_AWAKE;
    look->node = keep_walked_stack(collector, &walk);
    return LOOK_BLOCKED;
}
