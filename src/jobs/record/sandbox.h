/* Finds out what sandboxes did to a recorded command: which losses they kept its processes from writing down, and
 * whether seccomp killed one of them for a system call of the runtime's. */
#pragma once

#include "jobs/listener.h"
#include "process/launch/launch.h"

struct sandbox_watch {
    char *loss_pipe; /* a FIFO full of bytes; a process that can write nowhere reads one for each loss */
    int descriptor;
    uint64_t bytes; /* how many the FIFO held at first */
    const char *folder;
    uint64_t earlier_breadcrumbs; /* breadcrumbs that were already standing in a recording that is appended to */
};

/* Makes the FIFO in `scratch`. If that fails, losses that only the FIFO could have shown go uncounted. */
void sandbox_watch_init(const char *scratch, struct sandbox_watch *watch);
void sandbox_watch_deinit(struct sandbox_watch *watch);

/* To be called before the command starts. */
void sandbox_watch_begin(struct sandbox_watch *watch, const char *folder);
/* To be called after the command has ended. Adds the losses to the recording, and warns if a sandbox killed a process.
 */
struct error *sandbox_watch_finish(const struct sandbox_watch *watch, const struct outcome *outcome,
                                   const struct listener *listener);

/* Warns if the recording shows that a sandbox killed a process, or hindered its probes. */
void warn_of_sandbox_kills(const char *folder, const struct listener *listener);
