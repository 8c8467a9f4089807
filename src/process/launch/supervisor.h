/* Takes a workload through its stages: it waits until the server is ready, runs the load, and ends whatever is left.
 * The command, each try of --ready, and the load all have a keeper of their own. No step blocks, so that a sampler can
 * work on the same thread. */
#pragma once

#include "process/launch/daemons.h"
#include "process/launch/keeper.h"
#include "process/launch/launch.h"

enum supervision_stage {
    SUPERVISION_GETTING_READY,
    SUPERVISION_SERVING,  /* for the load or the duration */
    SUPERVISION_TRAINING, /* a command that ends by itself, and then its daemons */
    SUPERVISION_ENDING,
    SUPERVISION_OVER,
};

struct supervisor {
    const struct launch *launch;
    enum supervision_stage stage;
    struct keeper server; /* the command's, which the caller starts */
    struct keeper probe;  /* for a try of --ready */
    struct keeper load;
    struct daemon_watch daemons;
    uint64_t grace; /* this and the next are in nanoseconds */
    uint64_t ready_limit;
    uint64_t start_time; /* of the command, and later of the load; this and the next two are on the monotonic clock */
    uint64_t next_try;
    uint64_t deadline; /* for the stage; zero if there is none */
    int probe_output;  /* holds what the last try of --ready printed; or -1 */
    int load_status;
    struct error *error;
};

/* Reads the time limits from the environment. After a success, the supervisor needs supervisor_finish. */
struct error *supervisor_init(const struct launch *launch, struct supervisor *supervisor);

/* To be called once the command runs, which it has done since `start_time`; or with `error` set, if it does not. */
void supervisor_begin(struct supervisor *supervisor, uint64_t start_time);

/* Does what is due, and returns whether the run goes on. `supervisor` is untyped so that a watch can call this. */
bool supervisor_step(void *supervisor);

/* Sleeps until a step may be due. */
void supervisor_wait(const struct supervisor *supervisor);

/* Dismisses the keepers, and fills in the outcome's statuses and wall time. */
struct error *supervisor_finish(struct supervisor *supervisor, struct outcome *outcome);
