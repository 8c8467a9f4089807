/* A watch decides how long Graft stays with a process. For Graft's own child, that is until the child ends. For a
 * process that Graft attached to, it is until the process ends, the time is up, or Graft gets SIGINT, SIGTERM or
 * SIGHUP. For a server, a function decides. Only the main thread may use a watch. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct watch {
    pid_t process;
    bool is_child;
    bool has_ended;
    int status;                     /* of a child, as waitpid gives it */
    uint64_t deadline;              /* on the monotonic clock, in nanoseconds; zero if there is none */
    bool (*goes_on)(void *context); /* decides alone, if it is set */
    void *context;
    sigset_t mask; /* Graft's signal mask from before watch_begin */
};

/* Watches a child of Graft's. This needs neither watch_begin nor watch_finish. */
struct watch watch_of_child(pid_t child);

/* Watches a process for as long as `goes_on` says. This too needs neither watch_begin nor watch_finish. */
struct watch watch_decided_by(pid_t process, bool (*goes_on)(void *context), void *context);

/* Finds the process that `id`, which may be a thread's, belongs to. Fails if there is none, or if it is Graft. */
struct error *watch_find_process(pid_t id, pid_t *process);

/* Starts to watch a process that is already running. Blocks the signals that would end Graft, until watch_finish. */
struct error *watch_begin(pid_t process, struct watch *watch);

/* Ends the watch `nanoseconds` from now; zero sets no limit. */
void watch_set_duration(struct watch *watch, uint64_t nanoseconds);

/* Whether to stay with the process. It does not block. A child that has ended is reaped, and `status` is set. */
bool watch_goes_on(struct watch *watch);

/* Unblocks the signals. A pending SIGINT is dropped, since Ctrl-C only ends the watch; a pending SIGTERM or SIGHUP
 * ends Graft here. */
void watch_finish(const struct watch *watch);

/* A thread under which /proc shows the process's memory: the main thread, or another if that has ended. */
pid_t living_thread(pid_t process);

/* Explains, from errno and /proc, why ptrace was refused, and what to do about it. */
struct error *ptrace_refusal(pid_t process);
