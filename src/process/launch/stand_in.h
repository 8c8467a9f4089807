/* A stand-in is a file that a command uses in the place of an installed one, which is never touched.
 *
 * A bind mount in a private namespace covers children, libraries, $ORIGIN and /proc/self/exe at once. Where
 * namespaces are forbidden, the loader does the work through LD_AUDIT, and a static program is swapped at its
 * `exec` through ptrace. Each stand-in then lies in a mirror of its original's folders, so that it still finds its
 * files beside itself; see base/files/mirror.h. The loader also serves for a file that the command may build
 * anew; see build_products.h. A stand-in can be read by no one who cannot read its original. */
#pragma once

#include "base/error.h"
#include "base/files/mirror.h"
#include "binary/elf/image.h"
#include "process/launch/mounts.h"
#include "process/launch/privileges.h"

typedef PRINTF_LIKE(1) void warning_function(const char *format, ...);

struct stand_in {
    char *original;          /* absolute, with links resolved */
    char *replacement;       /* the stand-in's own path */
    text_vector other_links; /* the original's other hard links, which are mounted over too */
    bool is_mounted;         /* a bind mount puts it in force; otherwise the loader or ptrace does */
    bool is_program;
    bool needs_tracing;   /* no loader that knows LD_AUDIT starts it */
    uint64_t version;     /* the original's file_version */
    uint64_t own_version; /* the stand-in's, as Graft wrote it */
};

/* The stand-ins for one command. Only one thread at a time may add to them. */
struct stand_ins {
    char *folder;         /* holds the stand-ins, inside a scratch folder */
    struct mirror mirror; /* zeroed until the loader is needed */
    enum mount_rights rights;
    struct privilege_watch privileged;
    warning_function *warn; /* or NULL */
    char *const *command;   /* borrowed; or NULL */
    bool uses_mounts;
    bool takes_requests;      /* files that are added from now on go through the loader */
    uint64_t static_tls_size; /* the TLS that the command's libraries need at start-up; the caller sets it */
    VECTOR(struct stand_in) files;
};

/* Makes the folder `name` inside `scratch`, and finds out whether mounts can be used. */
struct error *stand_ins_init(const char *scratch, const char *name, struct stand_ins *stand_ins);

/* Call this before any file is added. It does without a user namespace if that would take the privilege from a
 * program that the command names. Other losses of privilege are told to `warn`, which may be NULL, at the latest by
 * stand_ins_deinit. */
struct error *stand_ins_suit_command(struct stand_ins *stand_ins, char *const *command, warning_function *warn);

void stand_ins_deinit(struct stand_ins *stand_ins);

/* Writes `contents` as the stand-in for `original`. */
struct error *stand_ins_add(struct stand_ins *stand_ins, const struct image *original, struct span contents);

/* Replaces the contents of a stand-in that has been added. */
struct error *stand_in_write(struct stand_ins *stand_ins, struct stand_in *file, struct span contents);

/* Whether some stand-in can be put in force only through ptrace. */
bool stand_ins_need_tracer(const struct stand_ins *stand_ins);

/* Installs the LD_AUDIT library, so that stand-ins can be added while the command runs; see requests.h. */
struct error *stand_ins_take_requests(struct stand_ins *stand_ins);

/* Puts the stand-ins in force for this process and its children. For a child that is about to exec. */
bool stand_ins_apply(const struct stand_ins *stand_ins);

/* What to add to a message that the command never ran a stand-in; it may be empty. */
const char *stand_ins_caveat(const struct stand_ins *stand_ins);

/* The stand-in for the file that is now at `path`, or NULL. It is valid until another is added. */
const struct stand_in *stand_in_for(const struct stand_ins *stand_ins, const char *path);
