/* Makes a command use other files in the place of installed ones, which are never touched.
 *
 * A bind mount in a private namespace covers children, libraries, $ORIGIN and /proc/self/exe at once. Where
 * namespaces are forbidden, the loader does the work through LD_AUDIT, and a static program is swapped at its
 * `exec` through ptrace. Each stand-in then lies in a mirror of its original's folders, made of links, so that it
 * still finds its files beside itself. */
#pragma once

#include "base/error.h"
#include "elf/image.h"

struct stand_in {
    char *original; /* absolute, with links resolved */
    char *replacement;
    bool is_mounted;
    bool needs_tracing; /* no loader that knows LD_AUDIT starts it */
    uint64_t version;   /* of the original */
};

struct stand_ins {
    char *folder;
    bool uses_mounts;
    bool takes_requests;      /* files that are added from now on go through the loader */
    uint64_t static_tls_size; /* of the command's libraries */
    VECTOR(struct stand_in) files;
};

/* Makes the folder `name` inside `scratch`. */
struct error *stand_ins_init(const char *scratch, const char *name, struct stand_ins *stand_ins);
void stand_ins_deinit(struct stand_ins *stand_ins);

struct error *stand_ins_add(struct stand_ins *stand_ins, const struct image *original, struct span contents);

/* Installs the loader's half, for launch/requests.h. */
struct error *stand_ins_take_requests(struct stand_ins *stand_ins);

/* Puts the stand-ins in force for this process and its children. For a child that is about to exec. */
bool stand_ins_apply(const struct stand_ins *stand_ins);

/* What to add to a message that the command never ran a stand-in; it may be empty. */
const char *stand_ins_caveat(const struct stand_ins *stand_ins);

/* Differs once the file has been written or replaced. Zero if there is none. */
uint64_t version_of_file(const char *path);

/* The replacement of the file that is now at `path`, or NULL. */
const struct stand_in *stand_in_for(const struct stand_ins *stand_ins, const char *path);
