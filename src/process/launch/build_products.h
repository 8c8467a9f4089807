/* Recognizes files that a command may make anew. A mount point cannot be unlinked, renamed over or linked to, and build
 * tools do all three, so such a file gets its stand-in from the loader. Where a mount is used, it covers the file's
 * other hard links too, so that a tool which compares them still finds one file. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* Whether the command may be a build tool, and the file at the absolute path `file` one of its products. */
bool command_may_rebuild(char *const *command, const char *file);

/* Appends the other hard links of the file at the absolute path `file`. Nothing lists those, so this searches the
 * file's folder, the folder above and those just below, up to a fixed number of entries. */
void find_other_links(const char *file, text_vector *links);
