/* Puts a rewritten file's new segments and patches into a running process, and takes them out again.
 *
 * Before the segments lies a ledger that says how to undo it all. Removal goes by the ledger alone, so it also serves
 * a forked child, and a process that a killed Graft has left behind. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/origin.h"
#include "process/attach/frozen.h"
#include "rewrite/plan/plan.h"

struct implant {
    struct image original;
    uint64_t bias;
    uint64_t ledger; /* where that goes, in the process; the segments follow */
    uint64_t room;   /* for all of it */
    byte_buffer rewritten;
    VECTOR(struct plan_patch) patches;
    uint64_t inode;          /* of the file, as the process has it mapped */
    bool was_unloaded;       /* these two are results of implants_insert */
    size_t patches_left_out; /* since a thread stayed inside their bytes */
};

typedef VECTOR(struct implant) implant_vector;

/* Chooses `ledger` and `room` among the free addresses, and adds them to `regions`. Gives where the new segments go,
 * in the file's addresses. */
struct error *implant_find_room(struct implant *implant, region_vector *regions, uint64_t *address);

/* With `needs_hub`, the runtimes get memory to share. After a failure, implants_remove takes out what went in. */
struct error *implants_insert(pid_t process, const implant_vector *implants, const char *folder, bool needs_hub);

/* Those of this Graft, and of any that has ended. It fails if another that is alive has some there. Memory that a
 * thread does not leave in time stays mapped, idle. */
struct error *implants_remove(pid_t process);

bool implants_remain(pid_t process);

/* Whether the process holds this implant, made by the Graft whose identity is `watcher`. */
bool implant_is_in(pid_t process, const struct implant *implant, uint64_t watcher);

/* Whether a mapped file lies in the recording's folder, which may have become REC.old meanwhile. */
bool region_is_in_recording(const struct mapped_region *region, const char *folder);

void implant_deinit(struct implant *implant);
