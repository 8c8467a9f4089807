/* Runs a thread through the system-call stub with PTRACE_SYSCALL, and then stops it again as it was before. */
#include "process/attach/remote.h"

#include "base/numbers.h"
#include "process/attach/resume_points.h"
#include "process/tracee.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/wait.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80 /* the signal that such a stop reports under PTRACE_O_TRACESYSGOOD */
};

/* Adopts the stub that a killed Graft has left, if there is one. A thread that has not yet made that Graft's system
 * call is moved past it, and so only restores its registers. */
static void take_over_stub(struct remote *remote)
{
    struct stub *stub = &remote->stub;
    *stub = stub_find(&remote->process);
    if (!stub->address)
        return;
    resume_point_vector points = find_resume_points(&remote->process, stub);
    vector_for_each (point, &points) {
        stub->is_in_use |= stub_contains(stub, point->address);
        if (point->address == stub->address)
            move_resume_point(&remote->process, point, stub_behind_system_call(stub));
    }
    vector_deinit(&points);
}

struct error *remote_begin(pid_t process, struct remote *remote)
{
    remote->stub = (struct stub){0};
    TRY(freeze(process, &remote->process));
    take_over_stub(remote);
    return NULL;
}

void remote_end(struct remote *remote)
{
    stub_erase(&remote->process, &remote->stub);
    thaw(&remote->process);
}

/* Sends a thread that was stopped inside a restartable sequence (rseq) to the sequence's abort handler. The kernel
 * would do so itself, but forgets the sequence once the thread has run in the stub. */
static void abort_restartable_sequence(const struct frozen_process *process, struct frozen_thread *thread)
{
    struct __ptrace_rseq_configuration registration = {0};
    struct rseq_cs sequence;
    uint64_t current = 0;
    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->id, sizeof registration, &registration) > 0 &&
        registration.rseq_abi_pointer &&
        frozen_read(process, registration.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &current,
                    sizeof current) &&
        current && frozen_read(process, current, &sequence, sizeof sequence) &&
        in_range(thread->registers.rip, sequence.start_ip, sequence.post_commit_offset))
        thread->registers.rip = sequence.abort_ip;
}

/* Runs the thread until it leaves the system call, or until a signal comes first. Returns false if it has ended. */
static bool run_call(struct frozen_process *process, struct frozen_thread *thread)
{
    for (uint32_t stops = 0; stops < 2; stops += WSTOPSIG(thread->status) == SYSTEM_CALL_STOP) {
        if (ptrace(PTRACE_SYSCALL, thread->id, NULL, NULL) != 0 || !frozen_await_any_stop(process, thread))
            return false;
        if (WSTOPSIG(thread->status) != SYSTEM_CALL_STOP && thread->status >> 16 != PTRACE_EVENT_STOP)
            break;
    }
    return true;
}

/* If a signal arrives before the call, it is delivered with the thread's own registers, and the call is tried again. */
int64_t remote_system_call(struct remote *remote, int64_t number, const uint64_t arguments[6])
{
    struct frozen_process *process = &remote->process;
    struct frozen_thread *thread = process->threads.items;
    struct user_regs_struct after;
    if (!stub_place(process, &remote->stub))
        return -ENOSPC;
    for (bool is_done = false; !is_done;) {
        abort_restartable_sequence(process, thread);
        if (!stub_aim_thread(process, &remote->stub, thread, number, arguments))
            return -errno;
        if (!run_call(process, thread) || ptrace(PTRACE_GETREGS, thread->id, NULL, &after) != 0 ||
            ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->registers) != 0) {
            remote->stub.is_in_use = true;
            return -ESRCH;
        }
        is_done = WSTOPSIG(thread->status) == SYSTEM_CALL_STOP;
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
        tracee_resume(thread->id, is_done ? 0 : thread->status);
        if (!frozen_await_interrupt(process, thread))
            return -ESRCH;
    }
    return (int64_t)after.rax;
}
