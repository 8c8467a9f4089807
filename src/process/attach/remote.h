/* Remote control of a process: it is frozen, and Graft can have it make system calls. Attaching and detaching each do
 * their work between remote_begin and remote_end. The rules of frozen.h apply meanwhile. */
#pragma once

#include "process/attach/frozen.h"
#include "process/attach/stub.h"

struct remote {
    struct frozen_process process;
    struct stub stub; /* written at the first system call, unless a killed Graft has left one */
};

/* Freezes the process, and cancels a system call that a killed Graft had set up but that has not been made yet. The
 * caller must call remote_end even after a failure. */
struct error *remote_begin(pid_t process, struct remote *remote);

/* Erases the stub and lets the process run on. */
void remote_end(struct remote *remote);

/* Has one thread make a system call while the others stay stopped. Returns the call's result, or minus an errno:
 * ESRCH if the thread has ended, and ENOSPC if there is no room for the stub. */
int64_t remote_system_call(struct remote *remote, int64_t number, const uint64_t arguments[6]);
