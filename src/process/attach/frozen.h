/* A process with all its threads stopped under ptrace, and access to its memory. This is the lowest layer of
 * attaching; remote.h adds system calls in the process.
 *
 * Graft may be killed at any moment, and the kernel then lets the threads run on. So every single write to a frozen
 * process's memory or registers must leave a state from which it can run.
 *
 * Only one process may be frozen at a time, and only the thread that froze it may use it. */
#pragma once

#include "base/error.h"
#include "binary/elf/mappings.h"

#include <signal.h>
#include <sys/user.h>

struct frozen_thread {
    pid_t id;
    int status;                        /* of its ptrace stop, as waitpid gives it */
    struct user_regs_struct registers; /* those with which it will run on */
};

struct frozen_process {
    pid_t id;
    int memory; /* a descriptor for /proc/PID/mem, or -1 */
    VECTOR(struct frozen_thread) threads;
    region_vector regions; /* what the process had mapped when it stopped */
    pid_t stuck_thread;    /* a thread that did not stop within ten seconds, or zero */
    sigset_t own_mask;     /* Graft's signal mask from before the freeze */
};

/* Stops every thread, including those that start meanwhile. The caller must call thaw even after a failure. Until
 * then, SIGALRM and ITIMER_REAL are in use, and SIGTSTP is blocked. */
struct error *freeze(pid_t id, struct frozen_process *process);

/* Lets the threads run on, no longer traced. */
void thaw(struct frozen_process *process);

/* Waits until a thread that was resumed stops again, for any reason. Returns false if it has ended or is stuck. */
bool frozen_await_any_stop(struct frozen_process *process, struct frozen_thread *thread);

/* Waits until PTRACE_INTERRUPT stops a thread, and reads its registers. Signals that come first are delivered.
 * Returns false if the thread has ended or is stuck. */
bool frozen_await_interrupt(struct frozen_process *process, struct frozen_thread *thread);

/* These ignore the pages' protection, and return whether all bytes were transferred. */
bool frozen_read(const struct frozen_process *process, uint64_t address, void *bytes, size_t size);
bool frozen_write(const struct frozen_process *process, uint64_t address, const void *bytes, size_t size);
