/* How long Graft stays with a process: until a child ends; or, for one that it attached to, until that ends, the time
 * is up, or Ctrl-C. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct watch {
    pid_t process;
    bool is_child;
    bool has_ended;
    int status;        /* of a child, as waitpid gives it */
    uint64_t deadline; /* zero if there is none */
    sigset_t mask;     /* to go back to */
};

struct watch watch_of_child(pid_t child);

/* The process that `id`, which may be a thread's, belongs to. */
struct error *watch_find_process(pid_t id, pid_t *process);

/* Checks that the process is there. Holds back the signals that would end Graft, until watch_finish. */
struct error *watch_begin(pid_t process, struct watch *watch);

/* Counts `nanoseconds` from now; zero sets no limit. */
void watch_set_duration(struct watch *watch, uint64_t nanoseconds);

bool watch_goes_on(struct watch *watch);

/* Forgets a Ctrl-C, which only ends the watch. Graft dies here of SIGTERM or SIGHUP. */
void watch_finish(const struct watch *watch);

/* The first thread, unless that has ended: /proc then shows the process's memory only under the others. */
pid_t living_thread(pid_t process);

/* For errno from a refused ptrace. */
struct error *ptrace_refusal(pid_t process);
