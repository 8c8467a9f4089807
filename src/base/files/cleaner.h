/* Removes a scratch folder that a command has used, without harm to the command.
 *
 * The command's children may outlive it, and still need the stand-ins and the loader's library that lie there. Then a
 * small process, the cleaner, waits for them. It is Graft itself, started under another name. */
#pragma once

#include <stdbool.h>

#define CLEANER_NAME "graft-cleaner"

/* Whether a process that is no older than this one uses the folder. */
bool folder_has_users(const char *path);

/* Whether any process would load a library from it at its next exec. */
bool folder_is_in_environments(const char *path);

/* Carries back the mirrors in the folder, and removes it. Warnings go to standard error. */
void clean_folder(const char *path);

/* Returns when the folder is gone, or the cleaner has begun to wait. The caller must not hold the folder's lock. Safe
 * in a signal handler. */
void cleaner_start(const char *path);

/* The cleaner's work. `lock` is the open folder. */
void cleaner_run(const char *path, int lock);
