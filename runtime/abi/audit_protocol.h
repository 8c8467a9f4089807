/* The names by which src/process/launch and its LD_AUDIT library, runtime/audit, find each other. Freestanding. */
#pragma once

#include <stdint.h>

/* The environment variable that names the stand-ins' folder. There, each stand-in has a symbolic link whose name is
 * its original's version (base/files/version_format.h) in decimal. */
#define STAND_IN_VARIABLE "GRAFT_STAND_INS"

/* If this socket is in the folder, a process sends it the path of each file that has no stand-in, and waits for the
 * answer. By then the file may have one. The answer is a descriptor for the mirror's root, or just the end of the
 * connection. */
#define STAND_IN_SOCKET_NAME "requests"

/* This may follow the path and its terminator, so that the wait need not count as the program's time (pauses.h). */
struct request_origin {
    uint64_t thread; /* its ID */
    uint64_t start;  /* of the wait, in nanoseconds on the monotonic clock */
};

/* The root of the mirror, inside the folder. Each stand-in lies below it, under its original's path. */
#define STAND_IN_ROOT_NAME "root"

/* The environment variable that lists stand-ins which are used where they lie (src/process/launch/in_place.h). Each
 * entry is "VERSION=PATH:", with the original's version in decimal and the stand-in's path. Of two entries for one
 * version, the first counts. Bundles carry the library that reads this, so a new syntax needs a new name. */
#define LISTED_STAND_INS_VARIABLE "GRAFT_RUN_FILES"
