/* Tells whether a file has changed: take its version now and later, and compare. base/files/version_format.h defines
 * the number. Both functions are safe in a signal handler. */
#pragma once

#include "base/files/version_format.h"

#include <sys/stat.h>

static inline uint64_t file_version_of_status(const struct stat *status)
{
    return file_version_from(status->st_dev, status->st_ino, (uint64_t)status->st_size,
                             (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec);
}

/* The version of the file at `path`, or zero if there is none. If `inode` is not zero, only a file with that inode
 * number counts. */
static inline uint64_t file_version(const char *path, uint64_t inode)
{
    struct stat status;
    return stat(path, &status) == 0 && (!inode || status.st_ino == inode) ? file_version_of_status(&status) : 0;
}
