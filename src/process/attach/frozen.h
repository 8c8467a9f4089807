/* A process with all its threads stopped under ptrace.
 *
 * Graft may be killed at any moment, and the threads then simply run on. So every step leaves a state from which they
 * can: even a borrowed thread is in code that puts its registers back. */
#pragma once

#include "base/error.h"
#include "binary/elf/mappings.h"

#include <signal.h>
#include <sys/user.h>

struct frozen_thread {
    pid_t id;
    int status; /* of its stop */
    struct user_regs_struct registers;
};

struct frozen_process {
    pid_t id;
    int memory;
    VECTOR(struct frozen_thread) threads;
    region_vector regions;
    uint64_t stub; /* where the code for system calls lies; zero until it is needed */
    bool stub_is_in_use;
    pid_t stuck_thread; /* one that did not stop in time, or zero */
    sigset_t own_mask;  /* Graft's, to go back to */
};

/* The process needs thaw even after a failure. Until then, SIGALRM and its timer are in use. */
struct error *freeze(pid_t id, struct frozen_process *process);
void thaw(struct frozen_process *process);

/* Both wait for a thread that runs, and return false if it has ended or is stuck. The second lets signals through
 * until PTRACE_INTERRUPT takes effect, and reads the registers. */
bool frozen_await_any_stop(struct frozen_process *process, struct frozen_thread *thread);
bool frozen_await_interrupt(struct frozen_process *process, struct frozen_thread *thread);

/* These ignore the pages' protection. */
bool frozen_read(const struct frozen_process *process, uint64_t address, void *bytes, size_t size);
bool frozen_write(const struct frozen_process *process, uint64_t address, const void *bytes, size_t size);

/* Has one of the threads make the call. Returns its result, or minus an errno. */
int64_t frozen_call(struct frozen_process *process, int64_t number, const uint64_t arguments[6]);

/* An instruction at which a thread will go on: at once, or when a signal handler returns. */
struct resume_point {
    uint64_t address;
    uint64_t slot; /* in the signal frame; zero for the thread's own register */
    struct frozen_thread *thread;
};

typedef VECTOR(struct resume_point) resume_point_vector;

/* Sorted by address. */
resume_point_vector find_resume_points(struct frozen_process *process);
bool move_resume_point(const struct frozen_process *process, const struct resume_point *point, uint64_t address);
