/* Removes a scratch folder that a recorded command has used, without harm to the command.
 *
 * The command's children may outlive it, and still need the stand-ins and the LD_AUDIT library that lie in the folder.
 * Then a small background process, the cleaner, waits for them. It is Graft itself, started under another name. */
#pragma once

#include <stdbool.h>

#define CLEANER_NAME "graft-cleaner"

/* Whether some process that started no earlier than this one has the folder in its environment, mappings or mounts. */
bool folder_has_users(const char *path);

/* Whether any process has the folder in its environment, and so would load a library from it at its next exec. */
bool folder_is_in_environments(const char *path);

/* Carries the changes in the folder's mirrors back to the real folders (base/files/mirror.h), and removes the folder.
 * If a file could not be carried back, the folder is renamed instead. Warnings go to standard error. */
void clean_folder(const char *path);

/* Starts the cleaner, and returns when the folder is gone or the cleaner has begun to wait. The caller must not hold
 * the folder's lock. Safe in a signal handler. */
void cleaner_start(const char *path);

/* The cleaner's work: waits in the background until the folder has no users, and cleans it. `lock` is the descriptor
 * that holds the folder's lock. */
void cleaner_run(const char *path, int lock);
