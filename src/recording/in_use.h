/* Tells whether a recording is still being written. Processes find its files by their paths, so it may then be neither
 * renamed nor removed. Private to this folder. */
#pragma once

#include "base/error.h"

/* Marks the folder as in use until the descriptor is closed. Returns -1 if it cannot be opened. */
int recording_hold(const char *path);

/* Fails if a Graft holds the folder other than through `hold`. */
struct error *check_no_other_graft(const char *path, int hold);

/* Fails if a process on this machine records into the folder, such as a daemon that has outlived its Graft. */
struct error *check_no_process_records(const char *path);
