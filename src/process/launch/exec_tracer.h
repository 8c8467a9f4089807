/* Swaps a static program for its stand-in at `exec`, in a process and all its descendants. Only forks, execs and
 * signals stop them, so they run at full speed. */
#pragma once

#include "process/launch/stand_in.h"

/* Starts to trace a child that has not run exec yet. Returns false where ptrace is forbidden. */
bool exec_tracer_attach(pid_t child);

/* Lets a traced process go on from the stop that waitpid reported. If it has just run exec on a program that has a
 * stand-in, it is made to exec that instead. */
void exec_tracer_resume(const struct stand_ins *stand_ins, pid_t process, int status);
