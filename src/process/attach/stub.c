#include "process/attach/stub.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/x86/assemble.h"
#include "process/tracee.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    SYSTEM_CALL_SIZE = 2,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    FIRST_RESTART_CODE = 512, /* the kernel's codes for a call that is to start again */
    RESTART_BY_BLOCK = 516,
};

/* syscall; pop rax, rcx, r11, rdi, rsi, rdx, r10, r8, r9; ret $128 */
static const uint8_t stub_code[] = {0x0f, 0x05, 0x58, 0x59, 0x41, 0x5b, 0x5f, 0x5e, 0x5a,
                                    0x41, 0x5a, 0x41, 0x58, 0x41, 0x59, 0xc2, 0x80, 0x00};
static const uint8_t pop_offsets[] = {2, 3, 4, 6, 7, 8, 9, 11, 13};

uint64_t stub_return_slot(const struct frozen_process *process, uint64_t address, uint64_t stack_pointer)
{
    if (!process->stub || !in_range(address, process->stub, sizeof stub_code))
        return 0;
    for (size_t i = 0; i < COUNT_OF(pop_offsets); i++)
        stack_pointer += address <= process->stub + pop_offsets[i] ? sizeof(uint64_t) : 0;
    return stack_pointer;
}

/* Code seldom ends with its last page. The rest holds zeros, or the stub of a Graft that was killed. */
static bool has_room(const struct frozen_process *process, const struct mapped_region *region, bool *holds_stub)
{
    uint8_t tail[4 * sizeof stub_code];
    const uint8_t *last = tail + sizeof tail - sizeof stub_code;
    const uint8_t zeros[sizeof tail] = {0};
    if (!region->is_code || !frozen_read(process, region->end - sizeof tail, tail, sizeof tail) ||
        memcmp(tail, zeros, (size_t)(last - tail)) != 0)
        return false;
    *holds_stub = memcmp(last, stub_code, sizeof stub_code) == 0;
    return *holds_stub || memcmp(last, zeros, sizeof stub_code) == 0;
}

/* The vDSO comes first, since it is no file's and is never unloaded. Returns zero if there is no place. */
static uint64_t find_place(const struct frozen_process *process, bool *holds_stub)
{
    vector_for_each (region, &process->regions)
        if (strcmp(region->path, "[vdso]") == 0 && has_room(process, region, holds_stub))
            return region->end - sizeof stub_code;
    vector_for_each (region, &process->regions)
        if (region->path[0] == '/' && !strstr(region->path, " (deleted)") && has_room(process, region, holds_stub))
            return region->end - sizeof stub_code;
    return 0;
}

void stub_take_over(struct frozen_process *process)
{
    bool holds_stub = false;
    uint64_t place = find_place(process, &holds_stub);
    if (!holds_stub)
        return;
    process->stub = place;
    resume_point_vector points = find_resume_points(process);
    vector_for_each (point, &points) {
        process->stub_is_in_use |= in_range(point->address, place, sizeof stub_code);
        if (point->address == place)
            move_resume_point(process, point, place + SYSTEM_CALL_SIZE);
    }
    vector_deinit(&points);
}

void stub_erase(const struct frozen_process *process)
{
    if (process->stub && !process->stub_is_in_use)
        frozen_write(process, process->stub, (const uint8_t[sizeof stub_code]){0}, sizeof stub_code);
}

static bool place_stub(struct frozen_process *process)
{
    bool holds_stub;
    uint64_t place = process->stub ? 0 : find_place(process, &holds_stub);
    if (place && frozen_write(process, place, stub_code, sizeof stub_code))
        process->stub = place;
    return process->stub;
}

/* The kernel would abort a restartable sequence that was stopped, but forgets it once the thread has run elsewhere. */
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

static bool is_restarting(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0 && -registers->rax >= FIRST_RESTART_CODE &&
           -registers->rax <= RESTART_BY_BLOCK;
}

static bool aim_at_stub(const struct frozen_process *process, const struct frozen_thread *thread, int64_t number,
                        const uint64_t arguments[6])
{
    struct user_regs_struct old = thread->registers;
    if (is_restarting(&old)) {
        old.rax = -old.rax == RESTART_BY_BLOCK ? SYS_restart_syscall : old.orig_rax;
        old.rip -= SYSTEM_CALL_SIZE;
    }
    const uint64_t saved[] = {old.rax, old.rcx, old.r11, old.rdi, old.rsi, old.rdx, old.r10, old.r8, old.r9, old.rip};
    struct user_regs_struct call = old;
    call.rsp -= X86_RED_ZONE + sizeof saved;
    call.rip = process->stub;
    call.orig_rax = UINT64_MAX;
    call.rax = (uint64_t)number;
    call.rdi = arguments[0];
    call.rsi = arguments[1];
    call.rdx = arguments[2];
    call.r10 = arguments[3];
    call.r8 = arguments[4];
    call.r9 = arguments[5];
    return frozen_write(process, call.rsp, saved, sizeof saved) && ptrace(PTRACE_SETREGS, thread->id, NULL, &call) == 0;
}

/* Runs the thread to the call's exit, or to a signal that comes first. Returns false if it has ended. */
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

/* A signal that comes first is delivered with the thread's own registers, and the call is tried again. */
int64_t frozen_call(struct frozen_process *process, int64_t number, const uint64_t arguments[6])
{
    struct frozen_thread *thread = process->threads.items;
    struct user_regs_struct after;
    if (!place_stub(process))
        return -ENOSPC;
    for (bool is_done = false; !is_done;) {
        abort_restartable_sequence(process, thread);
        if (!aim_at_stub(process, thread, number, arguments))
            return -errno;
        if (!run_call(process, thread) || ptrace(PTRACE_GETREGS, thread->id, NULL, &after) != 0 ||
            ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->registers) != 0) {
            process->stub_is_in_use = true;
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
