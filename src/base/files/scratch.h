/* Temporary files and folders that go away however Graft ends.
 *
 * After SIGKILL, the next Graft removes them. It knows one by its name, and knows that it is abandoned by getting the
 * lock that its maker held. */
#pragma once

#include "base/error.h"

/* Makes SIGINT, SIGTERM, SIGHUP, SIGPIPE and exit() remove what is still there. Graft then dies of the signal. */
void scratch_clean_up_at_end(void);

/* What those do. Safe in a signal handler. */
void scratch_remove_all(void);

/* A new private file in `folder`, open for writing; or -1, with errno set. */
int scratch_create_file(const char *folder, char **path);

/* A new private folder inside `parent`. When that is NULL, it lies in $TMPDIR, unless programs cannot be loaded from
 * there. The path must stay valid until scratch_remove. */
struct error *scratch_create_folder(const char *parent, char **path);

/* Notes that a command will use the folder, which then stays until the last of its children has ended. */
void scratch_lend(const char *path);

/* Removes the file or folder, if it was not renamed, and forgets the name. Does not free it. */
void scratch_remove(const char *path);

/* Removes what this user's killed Grafts have left in `folder`, or with NULL in the folders for temporary files. */
void scratch_sweep(const char *folder);

/* What Graft does when it is started as CLEANER_NAME. */
void scratch_remove_when_unused(const char *path);
