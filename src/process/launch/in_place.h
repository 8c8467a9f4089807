/* Puts stand-ins that exist already, a bundle's files, in force for this very process, which is about to exec.
 *
 * Unlike stand_in.h, this copies nothing, needs no scratch folder, and leaves no process behind to clean up. A file is
 * either mounted over its original, or listed in the environment for the LD_AUDIT library of runtime/audit/listed.c. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

#define LOADER_LIBRARY_NAME "run.so"

/* Writes the LD_AUDIT library into the folder. A bundle carries it, since a container may have no writable folder. */
struct error *loader_library_write(const char *folder);

/* Mounts the stand-in read-only over the original and its other hard links. The process must have a mount namespace of
 * its own; see mounts.h. */
bool stand_in_by_mount(const char *original, const char *stand_in);

/* Undoes stand_in_by_mount in this process's own mount namespace, if that is allowed. */
void remove_mounted_stand_in(const char *original);

/* Has the loader use the stand-in. `folder` holds the LD_AUDIT library; if it does not, or holds another Graft's, this
 * tries to write it. The error says in a few words why the loader cannot be used. */
struct error *stand_in_by_loader(const char *original, const char *stand_in, const char *folder);
