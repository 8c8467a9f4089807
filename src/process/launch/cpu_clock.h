/* Counts the CPU time of a command and all its descendants with a perf event. The kernel's own totals miss a child
 * whose parent ignores SIGCHLD, as many servers that fork do, and one that is still running. */
#pragma once

#include <sys/types.h>

/* Starts to count at the child's next exec. Returns a descriptor, or -1 where perf events are forbidden. */
int cpu_clock_open(pid_t child);

/* Closes the descriptor, and returns the seconds that were counted; zero for -1. */
double cpu_clock_close(int clock);
