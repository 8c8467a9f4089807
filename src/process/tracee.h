/* A thread under ptrace, seized. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether the stop that waitpid reported is the answer to PTRACE_INTERRUPT, or a new thread's first. */
bool tracee_was_interrupted(int status);

/* Lets it go on from that stop as if it were not traced: a signal is delivered, and job control holds. */
void tracee_resume(pid_t thread, int status);
void tracee_release(pid_t thread, int status);

/* A stop makes a few system calls fail with EINTR, though no signal came. This has them start again instead. */
void tracee_hide_interruption(pid_t thread);
