/* How Graft tells the runtime of *pauses*: times in which a thread only waited for Graft to rewrite a file, as in
 * dlopen. Graft writes them into a file in its scratch folder, which each process maps. Freestanding. */
#pragma once

#include <stdint.h>

/* The file's path is that of the loss pipe, followed by this. */
#define PAUSES_SUFFIX ".pauses"

enum {
    KEPT_PAUSES = 2730
};

/* Times are nanoseconds on the monotonic clock. */
struct pause {
    uint64_t thread; /* its ID */
    uint64_t start;
    uint64_t end;
};

/* Pauses are added in the order of their ends, and before the thread runs again. */
struct pause_log {
    uint64_t count;
    struct pause pauses[KEPT_PAUSES]; /* a ring */
};
