/* Detects programs that would run with more privilege than their user has, by a set-ID bit or file capabilities.
 *
 * In a user namespace, or under ptrace, the kernel silently starts them without it. Nothing tells an ordinary user
 * when that happens, so Graft looks for such programs in the likely places and watches whether they are opened. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdbool.h>

/* Whether the command is such a program, or has one in a shell command among its words. */
bool command_names_privileged_program(char *const *command);

/* A privileged program that the command is likely to start, or NULL: one that it names, or that a small file which it
 * names mentions or has beside it in a small folder. It is far quicker than a watch. The caller frees the path. */
char *find_likely_privileged_program(char *const *command);

/* False under `no_new_privs`, where set-ID bits and file capabilities have no effect anyway. */
bool programs_may_gain_privilege(void);

/* Whether this process has capabilities, or IDs other than its user's, which it would lose in a user namespace. */
bool has_own_privilege(void);

struct watched_program {
    char *path;
    int watch; /* the inotify watch descriptor, or -1 */
};

/* The privileged programs that a command might start. A zeroed value watches nothing. */
struct privilege_watch {
    int events; /* the inotify descriptor; valid only if there are programs */
    VECTOR(struct watched_program) programs;
};

/* Starts to watch the privileged programs near the command's files, on PATH and in the usual folders for helpers. */
void privilege_watch_start(char *const *command, struct privilege_watch *watch);

/* Ends and frees the watch. Appends the real paths of the programs that were opened meanwhile, by anyone. */
void privilege_watch_end(struct privilege_watch *watch, text_vector *opened);
