/* Finishes a *bulk call* that one of Graft's stops has cut short: a system call that would have blocked until it had
 * moved all its bytes, such as a large write to a pipe. The thread makes further calls for the rest, one *piece* of
 * memory at a time, and then gets its registers back with the whole count. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

enum bulk_call_stage {
    BULK_NONE,
    BULK_PREPARED, /* the thread's registers are set for a piece's call */
    BULK_IN_CALL,
};

struct bulk_call {
    struct user_regs_struct registers; /* as the program's own call left them, but with the count so far */
    size_t piece_size;
    enum bulk_call_stage stage;
    bool was_interrupted; /* by Graft, since the piece was prepared */
};

/* Call this first at each stop of a thread, which must be traced with PTRACE_O_TRACESYSGOOD. `is_wanted` if Graft has
 * interrupted the thread since its last stop. Returns whether the thread may have a bulk call to go on with. Unless a
 * piece's call is just starting, the thread then has the program's own registers. */
bool bulk_call_take_stop(struct bulk_call *bulk, pid_t thread, int status, bool is_wanted);

/* Prepares the call for the next piece, if the stopped thread is returning from a bulk call with a short count.
 *
 * While the stage is not BULK_NONE, the thread must be resumed with tracee_resume_to_call, and never released. */
void bulk_call_go_on(struct bulk_call *bulk, pid_t thread);
