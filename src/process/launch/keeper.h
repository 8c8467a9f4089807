/* A keeper is a small child of Graft's that starts one command, and adopts every orphan among the command's
 * descendants (PR_SET_CHILD_SUBREAPER). So however a daemon forks away, it stays below the keeper, and nothing else is
 * ever there. Graft cannot play that part itself: it may have inherited children, and must tell the server's orphans
 * from the load's. */
#pragma once

#include "process/launch/stand_in.h"

#include <sys/resource.h>

struct keeper_task {
    void (*become_command)(const void *context); /* runs in the keeper's child, and does not return */
    const void *context;
    const struct stand_ins *traced; /* stand-ins that need exec_tracer.h; or NULL */
    bool ends_with_graft;           /* if Graft is killed, the keeper ends the processes */
    uint64_t grace;                 /* the nanoseconds from SIGTERM to SIGKILL */
};

/* What a keeper knows of its processes. Statuses are as a shell gives them. */
struct keeper_report {
    pid_t command;
    bool command_has_ended;
    int status;        /* the command's; zero if it died of being ended */
    int daemon_status; /* that of an orphan which crashed, or else of one that was the last to end, and unasked */
    bool was_in_strict_mode;
    bool needed_sigkill;
    bool has_survivors;  /* not even SIGKILL ended them all */
    bool is_over;        /* this is the last report */
    uint64_t end_time;   /* the command's, on the monotonic clock */
    struct rusage usage; /* of the processes that have ended */
};

struct keeper {
    pid_t process; /* zero if there is no keeper */
    int channel;
    bool was_asked_to_end;
    bool was_lost; /* someone killed the keeper */
    struct keeper_report report;
};

/* Starts the keeper and its command. Returns false, with errno set, if it cannot. */
bool keeper_start(const struct keeper_task *task, struct keeper *keeper);

/* Brings `report` up to date, without blocking. `channel` is readable when there is news. */
void keeper_update(struct keeper *keeper);

/* Whether there is a keeper that still has processes. */
bool keeper_is_busy(const struct keeper *keeper);

/* Sends the signal to the command, unless that has ended. */
void keeper_relay(const struct keeper *keeper, int signal);

/* Starts to end all the processes. The command and each orphan get SIGTERM, so that a server can end its workers in
 * its own way. After a third of the grace period so do the rest, and after all of it they get SIGKILL. */
void keeper_end_processes(struct keeper *keeper);

/* Dismisses the keeper, if there is one, and waits for it. Processes that are left run on, unless they are being ended
 * or the task has `ends_with_graft`. The report stays valid. */
void keeper_dismiss(struct keeper *keeper);
