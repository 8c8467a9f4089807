/* Graft's hold on a running process: one Graft at a time, and a clean process afterwards even if Graft is killed. */
#pragma once

#include "process/attach/implant.h"

struct attachment {
    pid_t process;
    uint64_t watcher; /* this Graft's identity */
    int lock;
    pid_t guardian; /* a child that lets go of the process if Graft dies; zero if there is none */
    int lifeline;   /* the pipe whose end tells it so */
};

/* Fails if the process may not be traced, would not survive the runtime, or has another Graft. Takes out what an
 * earlier one has left. It needs attachment_end even after a failure. */
struct error *attachment_begin(pid_t process, struct attachment *attachment);

/* Comes before the implants go in. */
struct error *attachment_start_guardian(struct attachment *attachment, const implant_vector *implants);

/* Takes the implants out of the process, and out of all that it has forked since. */
struct error *attachment_let_go(const struct attachment *attachment, const implant_vector *implants);

void attachment_end(struct attachment *attachment);
