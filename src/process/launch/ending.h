/* Finds out how a child has ended. */
#pragma once

#include "process/launch/stand_in.h"

#include <sys/resource.h>

enum {
    ANY_CHILD = -1
};

struct ending {
    int status;              /* as a shell gives it */
    bool is_of_child;        /* otherwise the process was only traced, and its own parent will hear of it */
    bool is_crash;           /* a fault or `abort` ended it */
    bool was_in_strict_mode; /* a signal ended it in seccomp's strict mode, or seccomp itself did */
    struct rusage usage;     /* its own, and that of the children that it waited for */
};

/* The status that a shell gives a process which this signal has ended. */
static inline int status_of_signal(int number)
{
    return 128 + number;
}

/* Turns a status as waitpid gives it into the one that a shell gives. */
int shell_status(int status);

/* Reaps `child`, which may be ANY_CHILD, and returns its ID. Returns -1 if there is no child, and zero if `options` is
 * WNOHANG and none has ended. Processes that stop meanwhile are resumed through exec_tracer.h, with `traced`. */
pid_t take_ending(pid_t child, int options, const struct stand_ins *traced, struct ending *ending);
