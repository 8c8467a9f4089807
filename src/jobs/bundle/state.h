/* Compares a bundle's files with those on a system. A file is hashed only if its inode, size or times have changed
 * since it last was, so asking again is cheap. */
#pragma once

#include "jobs/bundle/bundle.h"

enum file_state {
    FILE_CURRENT, /* the original is the one that was optimized, be it at its path or saved by `graft install` */
    FILE_STALE,   /* it is another; the optimized file must not be used */
    FILE_MISSING, /* there is no regular file at its path */
};

struct file_status {
    enum file_state state;
    bool is_installed;  /* the path holds this bundle's optimized file */
    bool is_covered;    /* that file is merely mounted over the path, as inside `graft run` */
    bool is_unreadable; /* this user may not read what is at the path, so it counts as stale */
};

/* "current", "stale" or "missing". */
const char *file_state_name(enum file_state state);

/* `root` is the real path of the folder that stands for /, or "". */
struct file_status bundle_file_status(const struct bundle_file *file, const char *root);
