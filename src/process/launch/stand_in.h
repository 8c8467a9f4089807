/* Makes a command use other files in the place of installed ones, which are never touched.
 *
 * A bind mount in a private namespace covers children, libraries, $ORIGIN and /proc/self/exe at once. Where
 * namespaces are forbidden, the loader does the work through LD_AUDIT, and a static program is swapped at its
 * `exec` through ptrace. Each stand-in then lies in a mirror of its original's folders, so that it still finds its
 * files beside itself; see base/files/mirror.h. A stand-in can be read by no one who cannot read its original. */
#pragma once

#include "base/error.h"
#include "base/files/mirror.h"
#include "binary/elf/image.h"
#include "process/launch/mounts.h"
#include "process/launch/privileges.h"

typedef PRINTF_LIKE(1) void warning_function(const char *format, ...);

struct stand_in {
    char *original; /* absolute, with links resolved */
    char *replacement;
    bool is_mounted;
    bool is_program;
    bool needs_tracing; /* no loader that knows LD_AUDIT starts it */
    uint64_t version;   /* of the original */
    uint64_t own_version;
};

struct stand_ins {
    char *folder;
    struct mirror mirror; /* zeroed until the loader is needed */
    enum mount_rights rights;
    struct privilege_watch privileged;
    warning_function *warn; /* or NULL */
    bool uses_mounts;
    bool takes_requests;      /* files that are added from now on go through the loader */
    uint64_t static_tls_size; /* of the command's libraries */
    VECTOR(struct stand_in) files;
};

/* Makes the folder `name` inside `scratch`. */
struct error *stand_ins_init(const char *scratch, const char *name, struct stand_ins *stand_ins);

/* Before any file is added: does without a user namespace if that would take the privilege from a program that the
 * command names. Other losses of privilege are told to `warn`, which may be NULL, at the latest by stand_ins_deinit. */
struct error *stand_ins_suit_command(struct stand_ins *stand_ins, char *const *command, warning_function *warn);

void stand_ins_deinit(struct stand_ins *stand_ins);

struct error *stand_ins_add(struct stand_ins *stand_ins, const struct image *original, struct span contents);

/* Writes a stand-in anew. */
struct error *stand_in_write(struct stand_ins *stand_ins, struct stand_in *file, struct span contents);

/* Whether some stand-in can be put in force only through ptrace. */
bool stand_ins_need_tracer(const struct stand_ins *stand_ins);

/* Installs the loader's half, for process/launch/requests.h. */
struct error *stand_ins_take_requests(struct stand_ins *stand_ins);

/* Puts the stand-ins in force for this process and its children. For a child that is about to exec. */
bool stand_ins_apply(const struct stand_ins *stand_ins);

/* What to add to a message that the command never ran a stand-in; it may be empty. */
const char *stand_ins_caveat(const struct stand_ins *stand_ins);

/* Differs once the file has been written or replaced. Zero if there is none. */
uint64_t version_of_file(const char *path);

/* The replacement of the file that is now at `path`, or NULL. */
const struct stand_in *stand_in_for(const struct stand_ins *stand_ins, const char *path);
