/* The one definition of a file's version: a number that changes when the file is written or replaced.
 *
 * It is freestanding because the LD_AUDIT library must compute the same number as Graft, without libc. A version means
 * something only on this machine while the file system stays mounted, so no recording stores one. */
#pragma once

#include "base/numbers.h"

/* Hashes what stat says of a file; `seconds` and `nanoseconds` are its modification time. The result is neither zero
 * nor UINT64_MAX, so zero can mean "no such file" and any version can be the key of a map. */
static inline uint64_t file_version_from(uint64_t device, uint64_t inode, uint64_t size, uint64_t seconds,
                                         uint64_t nanoseconds)
{
    const uint64_t parts[] = {device, inode, size, seconds, nanoseconds};
    uint64_t hash = 0;
    for (uint32_t i = 0; i < COUNT_OF(parts); i++) {
        hash ^= parts[i];
        hash = random_next(&hash);
    }
    return hash >> 1 | 1;
}
