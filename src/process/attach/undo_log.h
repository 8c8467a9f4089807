/* What lies before an implant's segments. Private to this folder. Addresses are the process's. */
#pragma once

#include "process/attach/crossings.h"
#include "process/attach/frozen.h"
#include "recording/format.h"
#include "runtime/abi/config.h"

#include <linux/limits.h>

#define LEDGER_MAGIC "GRAFTLG2"

struct ledger {
    char magic[8];
    uint64_t watcher; /* the Graft that made it */
    uint64_t size;    /* of the whole implant */
    uint64_t memory;  /* the runtime's */
    uint64_t hub;
    uint64_t change_count;
    uint64_t crossing_count; /* these follow the changes */
    char folder[PATH_MAX];   /* the recording's */
};

/* They follow the ledger, in the order in which they are made. Each leaves the code sound. */
struct change {
    uint64_t address;
    uint64_t reached_from; /* of a trampoline: its short jump; else zero */
    uint64_t dead_from;    /* no thread may be between here and the end of the change */
    uint8_t size;
    uint8_t old_bytes[7];
    uint8_t new_bytes[8];
};

typedef VECTOR(struct change) change_vector;

/* Makes the changes; or, with `undoes`, takes back those that are there, the last first. */
struct error *write_changes(const struct frozen_process *process, const struct change *changes, size_t count,
                            bool undoes);

static inline pid_t process_of_identity(uint64_t identity)
{
    return (pid_t)(identity % (1 << OWNER_PID_BITS));
}
