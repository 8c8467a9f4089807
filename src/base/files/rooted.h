/* Finds files inside a folder that stands for /, such as a debootstrap root, without ever leaving that folder.
 *
 * A `root` is always the real path of such a folder, or "" for / itself. So the root followed by a path is where that
 * path lies on this machine. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* Makes a root of the folder that a user named. The caller frees it. */
struct error *root_from_name(const char *name, char **root);

/* Follows the links in the absolute `path` as a process confined to the root would. Returns where the file lies on
 * this machine; or NULL, with errno set. The caller frees it. */
char *root_resolve(const char *root, const char *path);

/* Whether the path is absolute, is not /, and has no empty component, no "." and no "..". */
bool path_is_normal(const char *path);

/* Opens `path` below the open `folder`, and fails if any component is a symbolic link. Leading slashes are ignored.
 * Returns a descriptor; or -1, with errno set. */
int open_beneath(int folder, const char *path, int flags);

/* Whether every user may read the file at this real path, going by its mode and those of its folders in the root. */
bool root_file_is_public(const char *root, const char *path);
