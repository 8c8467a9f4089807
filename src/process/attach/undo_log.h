/* The undo log is what attaching leaves in a process so that any Graft can detach from it. Each implant opens with one:
 *
 *     struct undo_log_header
 *     struct change[change_count]       the old and new bytes of each patch and trampoline
 *     struct crossing[crossing_count]   where a thread can be moved from a copy to the original
 *     (from `memory` on)                the runtime's memory, and the rewritten file's other new segments
 *
 * The log is anonymous read-only memory, found by the magic at the start of its mapping. It is complete before any code
 * is patched, and a forked child inherits it along with the patches. Addresses are the process's. */
#pragma once

#include "process/attach/code_changes.h"
#include "process/attach/crossings.h"
#include "recording/format.h"

#include <linux/limits.h>

/* Another version of Graft may read the log, so a new layout needs a new magic. */
#define UNDO_LOG_MAGIC "GRAFTLG2"

struct undo_log_header {
    char magic[8];
    uint64_t attacher; /* the process_identity of the Graft that attached */
    uint64_t size;     /* of the whole implant, this log included */
    uint64_t memory;   /* the address of the runtime's writable memory */
    uint64_t hub;      /* the address of the memory that the implants' runtimes share, or zero */
    uint64_t change_count;
    uint64_t crossing_count;
    char folder[PATH_MAX]; /* the recording's; it tells which mapped files are the runtime's */
};

/* An undo log that was found in a process. */
struct undo_log {
    uint64_t address;
    struct undo_log_header header;
};

typedef VECTOR(struct undo_log) undo_log_vector;

/* How far from the log's start its crossings lie. */
static inline uint64_t undo_log_crossings_offset(uint64_t change_count)
{
    return sizeof(struct undo_log_header) + change_count * sizeof(struct change);
}

/* Writes a log into freshly mapped memory. The header goes first, so that a later Graft recognizes the memory even if
 * this one is killed; changes that are still all zeros undo nothing. Returns false, with errno set, on failure. */
bool undo_log_write(const struct frozen_process *process, uint64_t address, const struct undo_log_header *header,
                    const change_vector *changes, const crossing_vector *crossings);

/* Appends the logs among `regions` to `logs`. The process may be running. Fails if a log belongs to another Graft that
 * is still alive. */
struct error *undo_logs_find(pid_t process, const region_vector *regions, undo_log_vector *logs);

/* Whether a process, which may be running, has a log at `address` from the Graft whose identity is `attacher`. */
bool undo_log_is_at(pid_t process, uint64_t address, uint64_t attacher);

/* Gives the log's changes, without the trampolines that are not in place and the short jumps to those. */
void undo_log_read_changes(const struct frozen_process *process, const struct undo_log *log, change_vector *changes);

/* Gives the log's crossings, or none if they cannot be read. The vector has storage afterwards in any case. */
void undo_log_read_crossings(const struct frozen_process *process, const struct undo_log *log,
                             crossing_vector *crossings);

/* The process ID in a value from process_identity. */
static inline pid_t process_of_identity(uint64_t identity)
{
    return (pid_t)(identity % (1 << OWNER_PID_BITS));
}
