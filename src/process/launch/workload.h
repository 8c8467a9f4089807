/* A workload is what the user asks Graft to run: a command, and for a server the means to drive it and to end it.
 * Recording, sampling, training and comparing all run one through launch.h. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct workload {
    char *const *command;
    const char *ready; /* a shell command that succeeds once the server answers; or NULL */
    const char *load;  /* a shell command that puts the server to work; or NULL */
    uint64_t duration; /* in nanoseconds, from when the server is ready; zero for no limit */
};

/* How a run of a workload went. Statuses are as a shell gives them: 128 plus the signal's number, if one ended the
 * process. A process that dies because Graft ends it has status zero. */
struct outcome {
    int status;              /* the command's; or that of a server's daemon, if one crashed */
    int load_status;         /* zero if there is no load */
    bool was_interrupted;    /* Graft got SIGINT meanwhile, or SIGTERM during training */
    bool was_in_strict_mode; /* a signal ended the command in seccomp's strict mode, or seccomp itself did */
    double seconds;          /* the wall time of the load if there is one, else of the command; without the set-up */
    double cpu_seconds;      /* of the command and its descendants, from start to end; never the load's */
    uint64_t peak_resident_bytes; /* of the largest of those processes */
    uint64_t page_faults;         /* of them all */
};

/* Parses a number of seconds above zero. `source` names the option or variable that it came from. */
struct error *parse_seconds(const char *source, const char *text, uint64_t *nanoseconds);

/* Whether the command is a server, which is to say that Graft ends it. */
bool workload_is_server(const struct workload *workload);

/* Says whether the command or the load failed, and with which status. Returns NULL if neither did, or if the run was
 * interrupted. */
struct error *workload_failure(const struct workload *workload, const struct outcome *outcome);
