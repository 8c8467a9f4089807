/* Detaching takes the implants out of one process. It needs nothing but the undo logs that it finds there, so the same
 * code serves the process that Graft attached to, a child that this has forked, and a process that a killed Graft has
 * left behind. With all threads stopped (remote.h), it does this:
 *
 * 1. It finds the undo logs (undo_log.h), and every place where a thread will go on (resume_points.h).
 * 2. It restores the original code (code_changes.h), so that no thread enters a copy any more. A thread that stands on
 *    a trampoline is first moved back to the short jump that led there.
 * 3. It switches the runtime off, so that probes which are still running record nothing.
 * 4. It moves each resume point in a copy to the same place in the original (crossings.h). Stacks need no other repair:
 *    while Graft is attached, calls are made from the original code, so no return address points into a copy.
 * 5. If no resume point is left in any implant, it has the process unmap the threads' buffers, the hub and the
 *    implants. The buffers are mappings of the recording's files, so nothing needs to be flushed.
 *
 * A thread inside a probe or the runtime has no place in the original. Graft then lets the process run for a moment
 * and starts again from step 1, for about two seconds in all. After that the implants stay mapped but idle, until the
 * next attach removes them. Each step can be repeated, and leaves a process that can run if Graft is killed.
 *
 * If the threads cannot be stopped at all, detaching fails with an error, and the patches stay. */
#pragma once

#include "base/error.h"
#include "binary/elf/mappings.h"

#include <sys/types.h>

/* Removes the implants of this Graft and of any Graft that has ended. Fails if a living one has implants there.
 * Implants that stay mapped but idle are no failure, and nor is a process that has ended. */
struct error *implants_remove(pid_t process);

/* Whether the process still has an implant mapped. */
bool implants_remain(pid_t process);

/* Whether a mapped file lies in the recording's folder, which a later recording may have renamed to FOLDER.old. */
bool region_is_in_recording(const struct mapped_region *region, const char *folder);
