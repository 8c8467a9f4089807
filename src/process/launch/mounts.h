/* Private mounts, which an ordinary user gets only inside a user namespace. */
#pragma once

#include <stdbool.h>

enum mount_rights {
    MOUNTS_FORBIDDEN,
    MOUNTS_ALLOWED,
    MOUNTS_NEED_USER_NAMESPACE,
};

/* Tries it out, in a child that binds `folder` over itself. */
enum mount_rights find_mount_rights(const char *folder);

/* For a child that is about to exec. */
bool enter_private_mounts(void);
bool bind_mount(const char *source, const char *target);

/* Opens a mount of `folder` that is attached nowhere; or returns -1. The kernel spells the path of a file in such a
 * mount as if the folder were the root, in /proc/self/exe too. */
int open_detached_mount(const char *folder);
