/* Handles the stops of a thread that Graft traces with PTRACE_SEIZE, so that the program notices as little as can
 * be. `status` is always what waitpid reported for the stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether the stop is the answer to PTRACE_INTERRUPT, or a new thread's first stop. */
bool tracee_was_interrupted(int status);

/* Whether the stop is at the start or the end of a system call, after tracee_resume_to_call. */
bool tracee_is_at_call(int status);

/* Whether a system call's result, as a tracer sees it, says that a signal or a stop ended the call. */
bool call_was_broken_off(int64_t result);

/* Lets the thread go on as if it were not traced: a signal is delivered, and a job-control stop stays in force. */
void tracee_resume(pid_t thread, int status);
/* Lets the thread go on until a system call starts or ends. It must not be in a job-control stop. */
void tracee_resume_to_call(pid_t thread, int status);
/* Stops tracing the thread, and delivers the signal for which it stopped, if any. */
void tracee_release(pid_t thread, int status);

/* A ptrace stop makes a few system calls fail with EINTR, though no signal came. This has such a call start again
 * instead. */
void tracee_hide_interruption(pid_t thread);
