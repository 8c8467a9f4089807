/* Runs a command to its end, perhaps with stand-ins in force, and times it. Only one launch may run at a time, since
 * it takes over Graft's signal handlers. */
#pragma once

#include "process/launch/stand_in.h"

/* Work that Graft does beside the command, such as sampling it. */
struct companion {
    void *context;
    struct error *(*start)(void *context, pid_t child); /* runs before the child's exec; a failure kills the child */
    int (*wait)(void *context, pid_t child); /* waits for the child's end, and returns the status as waitpid gives it */
};

struct launch {
    char *const *command;
    const struct stand_ins *stand_ins; /* or NULL */
    int streams[3];                    /* the descriptors for its standard input, output and error */
    const struct companion *companion; /* or NULL */
};

struct outcome {
    int status;              /* as a shell gives it: 128 plus the signal's number, if one ended it */
    bool was_interrupted;    /* Graft got SIGINT meanwhile */
    bool was_in_strict_mode; /* a signal ended it in seccomp's strict mode, or seccomp itself did */
    double seconds;          /* of wall time, without the set-up */
};

/* A launch that has Graft's own standard streams. It borrows both arguments. */
struct launch launch_of(char *const *command, const struct stand_ins *stand_ins);

/* Runs the command, and fails only if it cannot be started. Meanwhile Ctrl-C ends only the command. SIGTERM and
 * SIGHUP end the command, and then Graft. */
struct error *launch_run(const struct launch *launch, struct outcome *outcome);
