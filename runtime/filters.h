/* The seccomp filters that the program has been seen to install. The runtime runs them itself before each of its
 * system calls, and does without a call for which they would kill the process. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum {
    FILTER_ROOM = 1 << 14 /* instructions */
};

/* A zeroed value has no filter. Each filter follows an instruction whose `k` is its length. */
struct filters {
    bool forbids_all;       /* strict mode, or filters that found no room */
    bool forbids_slow_path; /* signals may not be blocked */
    uint32_t size;
    struct sock_filter code[FILTER_ROOM];
};

/* Only one thread at a time may add; any may ask meanwhile. With no program, it adds strict mode. */
void filters_add(struct filters *filters, const struct sock_fprog *program);
bool filters_would_kill(const struct filters *filters, int64_t number, const int64_t arguments[6]);

#pragma GCC visibility pop
