/* Runs a workload to its end, perhaps with stand-ins in force, and times it. Only one launch may run at a time, since
 * it takes over Graft's signal handlers. */
#pragma once

#include "process/launch/stand_in.h"
#include "process/launch/workload.h"
#include "process/watch.h"

/* Work that Graft does beside the command, such as sampling it. */
struct companion {
    void *context;
    struct error *(*start)(void *context, pid_t child); /* runs before the child's exec; a failure kills the child */
    void (*run)(void *context, struct watch *watch); /* asks watch_goes_on every few milliseconds, until it is over */
};

struct launch {
    struct workload workload;
    const struct stand_ins *stand_ins; /* or NULL; they are in force for the command, never for the load */
    int streams[3];                    /* the descriptors for the command's standard input, output and error */
    int load_streams[3];               /* the same for the load */
    const struct companion *companion; /* or NULL */
    warning_function *warn;            /* or NULL */
    const char *recording; /* in training, the folder of the counts, which a daemon that does the work has mapped */
    bool is_training;      /* Graft waits for daemons that do the work, and takes SIGTERM as Ctrl-C */
    bool finds_files; /* this training run only finds the hot files, so none of its daemons may stay for the next */
    bool counts_all_cpu_time; /* even that of children whose parent ignores SIGCHLD; it takes a perf event */
};

/* A launch that has Graft's own standard streams. It borrows the workload's texts and the stand-ins. */
struct launch launch_of_workload(const struct workload *workload, const struct stand_ins *stand_ins);
/* The same for a plain command. */
struct launch launch_of(char *const *command, const struct stand_ins *stand_ins);

/* Runs the workload, and fails only if it cannot be started or a server never gets ready; see workload_failure. No
 * process of a server or its load is left afterwards. Meanwhile Ctrl-C ends only the workload. SIGHUP ends the
 * workload and then Graft, and so does SIGTERM except in training. */
struct error *launch_run(const struct launch *launch, struct outcome *outcome);
