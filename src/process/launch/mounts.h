/* Makes mounts that only the command sees, in a mount namespace of its own. An ordinary user gets that only inside a
 * user namespace. */
#pragma once

#include <stdbool.h>

enum mount_rights {
    MOUNTS_FORBIDDEN,
    MOUNTS_ALLOWED,
    MOUNTS_NEED_USER_NAMESPACE,
};

/* Finds out whether private mounts are possible, by having a child bind `folder` over itself. */
enum mount_rights find_mount_rights(const char *folder);

/* Moves this process into a new mount namespace, and a user namespace if need be. For a child that is about to exec. */
bool enter_private_mounts(void);
bool bind_mount(const char *source, const char *target);
bool is_mount_point(const char *path);

/* As bind_mount, but nothing can be written to `source` through `target`. */
bool bind_read_only(const char *source, const char *target);

/* Moves this process into a new mount namespace, if it needs no user namespace for that. Mounts still propagate in from
 * outside, and none propagates out. A failure does no harm, so this is for a process that goes on either way. */
bool try_private_mounts(void);

/* As try_private_mounts, but inside a new user namespace, in which the process keeps its user and group IDs. */
bool try_user_namespace(void);

/* Opens a mount of `folder` that is attached nowhere; or returns -1. The kernel spells the path of a file in such a
 * mount as if the folder were the root, in /proc/self/exe too. */
int open_detached_mount(const char *folder);
