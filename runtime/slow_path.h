/* The slow path is the runtime's out-of-line work: whatever a helper cannot do in a few instructions, such as starting
 * the runtime, finding a new thread a buffer, or emptying a full one. The helper calls graft_slow_path (slow_path.inc),
 * which does this:
 *
 * 1. If the module is off or one of its streams has failed, it calls try_without_system_calls, which may be enough.
 * 2. It blocks all signals, so no handler of the program ever sees the work half done. If a sandbox forbids that, it
 *    calls do_without_slow_path and returns.
 * 3. It switches to one of the module's private stacks, and calls take_slow_path.
 * 4. It switches back and restores the signal mask.
 *
 * Each kind of recording defines those three functions. Their argument `pushed` points to what the kind's helper had
 * on the stack when it called graft_slow_path. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Registers as they were when the helper called graft_slow_path. */
struct program_registers {
    uint64_t preserved[6]; /* rbx, rbp and r12 to r15, which no helper changes */
    uint64_t r8;
    uint64_t r9;
};

/* Does the work, on a private stack with all signals blocked. It may take locks and make system calls. */
void take_slow_path(const void *pushed, const struct program_registers *registers);

/* Returns true if nothing more is needed, as when the record only has to be counted as lost. It runs on the program's
 * stack with signals enabled, so it must need little stack and take no lock. */
bool try_without_system_calls(const void *pushed);

/* Lets the program run on when signals cannot be blocked. It has the same limits as try_without_system_calls. */
void do_without_slow_path(const void *pushed);

/* What graft_before_system_call has on the stack when it takes its own slow path. */
struct call_registers {
    uint64_t rdi;
    uint64_t flags;
    uint64_t rsi;
    uint64_t rdx;
    uint64_t rcx;
    uint64_t rax;
    uint64_t return_address;
    uint64_t route; /* a SYSTEM_CALL_BY_* value, which tells where the call's number and arguments are */
};

/* The work of that slow path, for all kinds. It prepares for a system call that the program is about to make, if the
 * call enters a seccomp sandbox, turns the time-stamp counter off, or uses the GS base. */
void note_system_call(const struct call_registers *saved);

#pragma GCC visibility pop
