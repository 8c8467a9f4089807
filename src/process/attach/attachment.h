/* Graft's hold on a running process. It admits one Graft at a time, and sees to it that the process is clean
 * afterwards, even if Graft is killed. The calls come in this order:
 *
 *     attachment_begin            check and lock the process
 *     attachment_start_guardian   fork a child that will detach if Graft dies
 *     implants_insert             patch the process, which then records by itself, free of ptrace
 *     attachment_let_go           detach from it, and from the processes that it has forked
 *     attachment_end              dismiss the guardian and unlock
 *
 * Each header in this folder uses only those on lower lines:
 *
 *     attachment.h
 *     implant.h, detach.h           how instrumented code goes in, and how it comes out
 *     undo_log.h, remote.h          what is left in the process for detaching; system calls in the process
 *     resume_points.h               where stopped threads will go on
 *     stub.h, code_changes.h        the code that makes those system calls; writing and undoing patches
 *     frozen.h, crossings.h         stopping all threads; matching places in a copy and its original */
#pragma once

#include "process/attach/detach.h"
#include "process/attach/implant.h"

struct attachment {
    pid_t process;
    uint64_t attacher; /* this Graft's process_identity, which its undo logs carry */
    int lock;          /* a descriptor for /proc/PID, held with flock; or -1 */
    pid_t guardian;    /* the child that detaches if Graft dies; zero if there is none */
    int lifeline;      /* the writing end of a pipe, whose closing wakes the guardian; or -1 */
};

/* Locks the process, and removes what an earlier Graft has left there. Fails if the process may not be traced, would
 * not survive the runtime, or has another Graft attached. The caller must call attachment_end even after a failure. */
struct error *attachment_begin(pid_t process, struct attachment *attachment);

/* Call this when the implants have their addresses, and before they are inserted. */
struct error *attachment_start_guardian(struct attachment *attachment, const implant_vector *implants);

/* Detaches (detach.h) from the process, and from every process that has inherited the implants by a fork. */
struct error *attachment_let_go(const struct attachment *attachment, const implant_vector *implants);

/* Ends the guardian and releases the lock. It does not detach. */
void attachment_end(struct attachment *attachment);
