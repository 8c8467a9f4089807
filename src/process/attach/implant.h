/* Puts instrumented code into a running process. An implant is what the process gets for one of its loaded files: one
 * anonymous mapping with an undo log (undo_log.h) and then the rewritten file's new segments, and patches that lead
 * from the original code to the copies there. detach.h takes implants out again.
 *
 * The caller finds room, rewrites the file for that address while the process runs on, and then inserts all implants
 * at once. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/mappings.h"
#include "binary/elf/origin.h"
#include "rewrite/plan/plan.h"

struct implant {
    /* The caller sets these. The implant owns `original`, `rewritten` and `patches`. */
    struct image original;
    uint64_t bias;         /* what the process adds to the file's addresses */
    uint64_t inode;        /* of the file, as the process has it mapped */
    byte_buffer rewritten; /* the instrumented file */
    VECTOR(struct plan_patch) patches;

    /* implant_find_room sets these. */
    uint64_t start; /* the address of the undo log in the process */
    uint64_t room;  /* bytes set aside for the log and the new segments */

    /* implants_insert sets these. */
    bool was_unloaded;       /* the process no longer had the file, so nothing was inserted */
    size_t patches_left_out; /* patches that were skipped because a thread stayed inside their bytes */
};

typedef VECTOR(struct implant) implant_vector;

/* Chooses free addresses within a jump's reach of the file, and adds them to `regions` so that the next implant avoids
 * them. `address` receives where the new segments must start, in the file's addresses. */
struct error *implant_find_room(struct implant *implant, region_vector *regions, uint64_t *address);

/* Stops the process, maps the implants, moves threads out of the bytes to be patched, writes the patches, and lets the
 * process run on. `folder` is the recording's. With `needs_hub`, it also maps the memory that the implants' runtimes
 * share (runtime/hub/hub.h). After a failure, implants_remove takes out whatever went in. */
struct error *implants_insert(pid_t process, const implant_vector *implants, const char *folder, bool needs_hub);

void implant_deinit(struct implant *implant);
