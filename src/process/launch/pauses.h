/* Writes the log from which the runtime learns how long a thread has waited for Graft (runtime/abi/pauses.h). */
#pragma once

#include "runtime/abi/pauses.h"

#include <sys/types.h>

/* Creates the log at `path`, and maps it. Returns NULL on failure; pauses then count as the program's time. */
struct pause_log *pause_log_create(const char *path);
void pause_log_destroy(struct pause_log *log);

/* Notes that a thread of `process` has waited from `start` until now. So has the process's parent, if it does nothing
 * but wait for this child; and so on upwards. Call it before the thread runs again. */
void pause_log_add(struct pause_log *log, pid_t process, pid_t thread, uint64_t start);
