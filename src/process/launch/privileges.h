/* Programs that would run with more privilege than their user has: by a set-ID bit, or by file capabilities.
 *
 * In a user namespace, or under ptrace, the kernel silently starts them without it. Nothing tells an ordinary user
 * when that happens, so Graft looks for such programs in the likely places and watches whether they are opened. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdbool.h>

/* Whether the command is such a program, or has one in a shell command among its words. */
bool command_names_privileged_program(char *const *command);

struct watched_program {
    char *path;
    int watch;
};

/* A zeroed one watches nothing. */
struct privilege_watch {
    int events; /* valid if there are programs */
    VECTOR(struct watched_program) programs;
};

void privilege_watch_start(char *const *command, struct privilege_watch *watch);

/* Gives the real paths of those that were opened. */
void privilege_watch_end(struct privilege_watch *watch, text_vector *opened);
