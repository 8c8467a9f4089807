/* Runs a command to its end. */
#pragma once

#include "process/launch/stand_in.h"

/* Work that Graft does beside the command. */
struct companion {
    void *context;
    struct error *(*start)(void *context, pid_t child); /* before the child's exec */
    int (*wait)(void *context, pid_t child);            /* gives the status, as waitpid does */
};

struct launch {
    char *const *command;
    const struct stand_ins *stand_ins; /* or NULL */
    int streams[3];                    /* the descriptors for its standard input, output and error */
    const struct companion *companion; /* or NULL */
};

struct outcome {
    int status; /* as a shell gives it: 128 plus the signal's number, if one ended it */
    bool was_interrupted;
    bool was_in_strict_mode; /* a signal ended it in seccomp's strict mode, or seccomp itself did */
    double seconds;
};

/* A launch with Graft's own streams. */
struct launch launch_of(char *const *command, const struct stand_ins *stand_ins);

/* Meanwhile Ctrl-C ends only the command. SIGTERM and SIGHUP end the command, and then Graft. */
struct error *launch_run(const struct launch *launch, struct outcome *outcome);
