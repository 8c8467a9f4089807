/* Temporary files and folders that go away however Graft ends, short of SIGKILL. For the main thread only. */
#pragma once

#include "base/error.h"

/* Makes SIGINT, SIGTERM, SIGHUP, SIGPIPE and exit() remove what is still there. Graft then dies of the signal. */
void scratch_clean_up_at_end(void);

/* As mkstemp. The name must stay valid until scratch_remove. */
int scratch_create_file(char *name_template);

/* A new folder inside `parent`, or inside $TMPDIR when that is NULL. */
struct error *scratch_create_folder(const char *parent, char **path);

/* Removes the file or folder, if it was not renamed, and forgets the name. Does not free it. */
void scratch_remove(const char *path);
