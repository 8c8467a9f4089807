/* Scratch files and folders are temporary ones that go away however Graft ends.
 *
 * After SIGKILL, the next Graft sweeps them away. It recognizes one by its name, and knows that it is abandoned if it
 * can take the lock that its maker held. */
#pragma once

#include "base/error.h"

/* Makes SIGINT, SIGTERM, SIGHUP, SIGPIPE and exit() call scratch_remove_all. After a signal, Graft then dies of it. */
void scratch_clean_up_at_end(void);

/* Removes all of this process's scratch files and folders. Safe in a signal handler. */
void scratch_remove_all(void);

/* Creates a private file in `folder`, and returns a descriptor for writing; or -1, with errno set. The caller frees
 * `path` after scratch_remove. */
int scratch_create_file(const char *folder, char **path);

/* Creates a private folder inside `parent`. If that is NULL, the folder lies in $TMPDIR, or in another temporary folder
 * if programs cannot be loaded from there. The caller frees `path` after scratch_remove. */
struct error *scratch_create_folder(const char *parent, char **path);

/* Notes that a command will use the folder, which then stays until the last of its children has ended. */
void scratch_lend(const char *path);

/* Removes the file or folder, unless it has been renamed, and releases its lock. `path` must be the pointer that its
 * creation gave, and is not freed. */
void scratch_remove(const char *path);

/* Removes what this user's killed Grafts have left in `folder`, or with NULL in the folders for temporary files. */
void scratch_sweep(const char *folder);

/* Waits until no process uses the scratch folder, and removes it. Graft does this when it is started as
 * CLEANER_NAME. */
void scratch_remove_when_unused(const char *path);
