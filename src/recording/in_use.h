/* Tells whether a recording is still being written. Processes find its files by their paths, so it may then be neither
 * renamed nor removed. Only src/recording uses this header. */
#pragma once

#include "base/error.h"

/* Marks the folder as in use until the returned descriptor is closed. Returns -1 if the folder cannot be opened. */
int recording_lock(const char *path);

/* Fails if the folder has a lock other than `lock`, the descriptor from recording_lock. */
struct error *check_no_other_graft(const char *path, int lock);

/* Fails if a process on this machine records into the folder, such as a daemon that has outlived its Graft. */
struct error *check_no_process_records(const char *path);
