/* Finds room for the system-call stub, and lays out a thread's registers on its stack as the stub pops them. */
#include "process/attach/stub.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/x86/assemble.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum {
    SYSTEM_CALL_SIZE = 2,
    FIRST_RESTART_CODE = 512, /* ERESTARTSYS, the lowest of the kernel's codes for a call that restarts */
    RESTART_BY_BLOCK = 516,   /* ERESTART_RESTARTBLOCK, the highest; it restarts through restart_syscall */
};

/* syscall; pop rax, rcx, r11, rdi, rsi, rdx, r10, r8, r9; ret $128 */
static const uint8_t stub_code[] = {0x0f, 0x05, 0x58, 0x59, 0x41, 0x5b, 0x5f, 0x5e, 0x5a,
                                    0x41, 0x5a, 0x41, 0x58, 0x41, 0x59, 0xc2, 0x80, 0x00};
static const uint8_t pop_offsets[] = {2, 3, 4, 6, 7, 8, 9, 11, 13}; /* of each `pop` in stub_code */

bool stub_contains(const struct stub *stub, uint64_t address)
{
    return stub->address && in_range(address, stub->address, sizeof stub_code);
}

uint64_t stub_behind_system_call(const struct stub *stub)
{
    return stub->address + SYSTEM_CALL_SIZE;
}

uint64_t stub_locate_return_address(const struct stub *stub, uint64_t address, uint64_t stack_pointer)
{
    if (!stub_contains(stub, address))
        return 0;
    for (size_t i = 0; i < COUNT_OF(pop_offsets); i++)
        stack_pointer += address <= stub->address + pop_offsets[i] ? sizeof(uint64_t) : 0;
    return stack_pointer;
}

/* Whether an executable mapping ends in enough zeros for the stub, or in the stub of a Graft that was killed. Code
 * seldom fills its last page. */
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

/* Returns the address for the stub, or zero. The vDSO is tried first, since it belongs to no file and is never
 * unloaded. */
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

struct stub stub_find(const struct frozen_process *process)
{
    bool holds_stub = false;
    uint64_t place = find_place(process, &holds_stub);
    return (struct stub){.address = holds_stub ? place : 0};
}

bool stub_place(const struct frozen_process *process, struct stub *stub)
{
    bool holds_stub;
    uint64_t place = stub->address ? 0 : find_place(process, &holds_stub);
    if (place && frozen_write(process, place, stub_code, sizeof stub_code))
        stub->address = place;
    return stub->address;
}

void stub_erase(const struct frozen_process *process, const struct stub *stub)
{
    if (stub->address && !stub->is_in_use)
        frozen_write(process, stub->address, (const uint8_t[sizeof stub_code]){0}, sizeof stub_code);
}

/* Whether the thread was stopped in a system call that the kernel would start again. */
static bool is_restarting(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0 && -registers->rax >= FIRST_RESTART_CODE &&
           -registers->rax <= RESTART_BY_BLOCK;
}

bool stub_aim_thread(const struct frozen_process *process, const struct stub *stub, const struct frozen_thread *thread,
                     int64_t number, const uint64_t arguments[6])
{
    struct user_regs_struct old = thread->registers;
    /* The stub's `ret` bypasses the kernel's restart of an interrupted call, so do here what that would. */
    if (is_restarting(&old)) {
        old.rax = -old.rax == RESTART_BY_BLOCK ? SYS_restart_syscall : old.orig_rax;
        old.rip -= SYSTEM_CALL_SIZE;
    }
    const uint64_t saved[] = {old.rax, old.rcx, old.r11, old.rdi, old.rsi, old.rdx, old.r10, old.r8, old.r9, old.rip};
    struct user_regs_struct call = old;
    call.rsp -= X86_RED_ZONE + sizeof saved;
    call.rip = stub->address;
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
