#include "launch/frozen.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/process.h"
#include "launch/tracee.h"
#include "launch/watch.h"
#include "x86/assemble.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_STACK_SCAN = 16 << 20,
    MAX_STACKS = 8, /* of one thread: signal frames lead from one to the next */
    USER_CODE_SEGMENT = 0x33,
    SYSTEM_CALL_SIZE = 2,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
};

/* syscall; pop rax, rcx, r11, rdi, rsi, rdx, r10, r8, r9; ret $128 */
static const uint8_t stub_code[] = {0x0f, 0x05, 0x58, 0x59, 0x41, 0x5b, 0x5f, 0x5e, 0x5a,
                                    0x41, 0x5a, 0x41, 0x58, 0x41, 0x59, 0xc2, 0x80, 0x00};

/* Lets signals through until the interrupt takes effect. Returns false if the thread has ended. */
static bool await_stop(struct frozen_thread *thread)
{
    while (waitpid(thread->id, &thread->status, __WALL) == thread->id && WIFSTOPPED(thread->status)) {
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

static struct error *freeze_new_threads(struct frozen_process *process, bool *has_found_any)
{
    index_vector ids = {0};
    size_t stopped = process->threads.count;
    struct error *error = NULL;
    process_list_threads(process->id, &ids);
    vector_for_each (id, &ids) {
        if (error || is_frozen(process, (pid_t)*id))
            continue;
        if (ptrace(PTRACE_SEIZE, *id, NULL, PTRACE_O_TRACESYSGOOD) == 0 &&
            ptrace(PTRACE_INTERRUPT, *id, NULL, NULL) == 0)
            vector_push(&process->threads, (struct frozen_thread){.id = (pid_t)*id});
        else if (errno != ESRCH && !strchr("ZX", process_state((pid_t)*id)))
            error = ptrace_refusal(process->id);
    }
    vector_deinit(&ids);
    *has_found_any = process->threads.count > stopped;
    /* The first thread's end is reported only after all the others', so it is waited for last. */
    for (size_t i = process->threads.count; i-- > stopped;)
        if (!await_stop(&process->threads.items[i]))
            process->threads.items[i] = process->threads.items[--process->threads.count];
    return error;
}

struct error *freeze(pid_t id, struct frozen_process *process)
{
    *process = (struct frozen_process){.id = id, .memory = -1};
    for (bool has_found_any = true; has_found_any;)
        TRY(freeze_new_threads(process, &has_found_any));
    errno = ESRCH;
    if (!process->threads.count)
        return ptrace_refusal(id);
    char *path = text_format("/proc/%d/mem", process->threads.items[0].id);
    process->memory = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    return process->memory < 0 ? ptrace_refusal(id) : regions_read(process->threads.items[0].id, &process->regions);
}

void thaw(struct frozen_process *process)
{
    if (process->stub)
        frozen_write(process, process->stub, (const uint8_t[sizeof stub_code]){0}, sizeof stub_code);
    vector_for_each (thread, &process->threads)
        tracee_release(thread->id, thread->status);
    if (process->memory >= 0)
        close(process->memory);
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

/* A file's code seldom ends with its last page. The rest holds zeros, or the stub of a Graft that was killed. */
static bool place_stub(struct frozen_process *process)
{
    for (size_t i = process->regions.count; !process->stub && i-- > 0;) {
        const struct mapped_region *region = &process->regions.items[i];
        uint8_t tail[4 * sizeof stub_code];
        const uint8_t *last = tail + sizeof tail - sizeof stub_code;
        const uint8_t zeros[sizeof tail] = {0};
        if (region->is_code && region->path[0] == '/' &&
            frozen_read(process, region->end - sizeof tail, tail, sizeof tail) &&
            memcmp(tail, zeros, (size_t)(last - tail)) == 0 &&
            (memcmp(last, zeros, sizeof stub_code) == 0 || memcmp(last, stub_code, sizeof stub_code) == 0) &&
            frozen_write(process, region->end - sizeof stub_code, stub_code, sizeof stub_code))
            process->stub = region->end - sizeof stub_code;
    }
    return process->stub;
}

/* The kernel's codes for a call that is to start again. */
static bool is_restarting(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0 && in_range(-registers->rax, 512, 5);
}

static bool aim_at_stub(const struct frozen_process *process, const struct frozen_thread *thread, int64_t number,
                        const uint64_t arguments[6])
{
    struct user_regs_struct old = thread->registers;
    if (is_restarting(&old)) {
        old.rax = -old.rax == 516 ? SYS_restart_syscall : old.orig_rax;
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

/* Gives the stop at which the run ended: the call's exit, a signal, or anything else that came between. */
static int run_call(struct frozen_thread *thread, int64_t *result)
{
    int status = 0;
    for (uint32_t stops = 0; stops < 2; stops += WSTOPSIG(status) == SYSTEM_CALL_STOP)
        if (ptrace(PTRACE_SYSCALL, thread->id, NULL, NULL) != 0 || waitpid(thread->id, &status, __WALL) != thread->id ||
            !WIFSTOPPED(status) || (WSTOPSIG(status) != SYSTEM_CALL_STOP && status >> 16 != PTRACE_EVENT_STOP))
            return status;
    *result = (int64_t)ptrace(PTRACE_PEEKUSER, thread->id, offsetof(struct user_regs_struct, rax), NULL);
    return status;
}

/* A signal that comes first is delivered with the thread's own registers, and the call is tried again. */
int64_t frozen_call(struct frozen_process *process, int64_t number, const uint64_t arguments[6])
{
    struct frozen_thread *thread = process->threads.items;
    int64_t result = -ESRCH;
    if (!place_stub(process))
        return -ENOSPC;
    for (int status = 0; WSTOPSIG(status) != SYSTEM_CALL_STOP;) {
        if (!aim_at_stub(process, thread, number, arguments))
            return -ESRCH;
        status = run_call(thread, &result);
        if (!WIFSTOPPED(status) || ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->registers) != 0)
            return -ESRCH;
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
        tracee_resume(thread->id, WSTOPSIG(status) == SYSTEM_CALL_STOP ? 0 : status);
        if (!await_stop(thread))
            return -ESRCH;
    }
    return result;
}

/* The kernel saves the instruction pointer between the stack pointer and the flags, with the segments behind. */
static bool is_saved_context(const uint64_t *at_instruction_pointer)
{
    uint64_t flags = at_instruction_pointer[REG_EFL - REG_RIP];
    return (uint16_t)at_instruction_pointer[REG_CSGSFS - REG_RIP] == USER_CODE_SEGMENT && flags >> 22 == 0 &&
           (flags & 0x22a) == 0x202;
}

/* Returns another stack that a signal frame leads to, or zero. */
static uint64_t scan_stack(const struct frozen_process *process, struct frozen_thread *thread, uint64_t start,
                           resume_point_vector *points)
{
    const struct mapped_region *region = vector_floor(&process->regions, start);
    start = start / 8 * 8;
    size_t count = region && start < region->end ? min_u64(region->end - start, MAX_STACK_SCAN) / 8 : 0;
    uint64_t *words = reallocate(NULL, count + 1, sizeof *words);
    uint64_t other = 0;
    count = process_read_memory(thread->id, start, words, count * sizeof *words) / sizeof *words;
    for (size_t i = 1; i + 2 < count; i++) {
        if (!is_saved_context(&words[i]))
            continue;
        vector_push(points, (struct resume_point){words[i], start + 8 * i, thread});
        other = other || in_range(words[i - 1], start, 8 * count) ? other : words[i - 1];
    }
    free(words);
    return other;
}

resume_point_vector find_resume_points(struct frozen_process *process)
{
    resume_point_vector points = {0};
    vector_for_each (thread, &process->threads) {
        uint64_t stack = thread->registers.rsp;
        vector_push(&points, (struct resume_point){thread->registers.rip, 0, thread});
        for (uint32_t i = 0; stack && i < MAX_STACKS; i++)
            stack = scan_stack(process, thread, stack, &points);
    }
    vector_sort_by_key(&points);
    return points;
}

bool move_resume_point(const struct frozen_process *process, const struct resume_point *point, uint64_t address)
{
    if (point->slot)
        return frozen_write(process, point->slot, &address, sizeof address);
    point->thread->registers.rip = address;
    return ptrace(PTRACE_SETREGS, point->thread->id, NULL, &point->thread->registers) == 0;
}
