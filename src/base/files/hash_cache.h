/* Remembers the SHA-256 of files, so that a large file is read again only when its inode, size or times have changed.
 *
 * Each user has one small table, in the first of several folders that can be written. It is only a cache: where there
 * is none, or it is damaged, files are simply hashed. */
#pragma once

#include "base/sha256.h"

#include <sys/stat.h>

/* As sha256_of_file, through the cache. */
bool sha256_of_file_cached(int descriptor, struct sha256 *hash);

/* The same for the regular file at `path`. Returns false, with errno set, if it is none or cannot be read. */
bool sha256_of_path_cached(const char *path, struct sha256 *hash);

/* A number that stands for "the file with this status has this hash". It is zero if the file changed so recently that
 * another change could leave the same times. */
uint64_t hash_stamp(const struct stat *status, const struct sha256 *hash);
