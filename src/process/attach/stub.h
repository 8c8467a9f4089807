/* The system-call stub: the code in which a thread of a frozen process makes a system call for Graft.
 *
 *     syscall
 *     pop %rax; pop %rcx; pop %r11; pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9
 *     ret $128
 *
 * Graft first stores the thread's own registers and instruction pointer on its stack, below the 128-byte red zone.
 * Normally Graft stops the thread right after the `syscall` and restores the registers by ptrace. The rest of the stub
 * runs only if Graft is killed meanwhile, and takes the thread back to where it was.
 *
 * The stub lies in the zeros at the end of an executable mapping, if possible the vDSO. */
#pragma once

#include "process/attach/frozen.h"

struct stub {
    uint64_t address; /* zero while the process has no stub */
    bool is_in_use;   /* a thread may still run in it, so it must not be erased */
};

/* Looks for a stub that an earlier Graft has left. The caller must find out whether it is in use. */
struct stub stub_find(const struct frozen_process *process);

/* Writes the stub into the process, unless it is there already. Returns false if there is no room. */
bool stub_place(const struct frozen_process *process, struct stub *stub);

/* Puts the zeros back, unless the stub is in use. */
void stub_erase(const struct frozen_process *process, const struct stub *stub);

/* Saves the thread's registers on its stack, and sets it up to make the system call when it next runs.
 * `thread->registers` keeps the thread's own values. Returns false, with errno set, on failure. */
bool stub_aim_thread(const struct frozen_process *process, const struct stub *stub, const struct frozen_thread *thread,
                     int64_t number, const uint64_t arguments[6]);

bool stub_contains(const struct stub *stub, uint64_t address);

/* The address of the stub's first `pop`. */
uint64_t stub_behind_system_call(const struct stub *stub);

/* For a thread at `address` with this stack pointer, gives the address of the stack word that the stub's `ret` will
 * take. Returns zero if `address` is not in the stub. */
uint64_t stub_locate_return_address(const struct stub *stub, uint64_t address, uint64_t stack_pointer);
