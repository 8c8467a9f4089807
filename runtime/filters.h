/* The seccomp filters that the program has been seen to install. The runtime interprets them before each of its own
 * system calls, and does without a call for which they would kill the process. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum {
    FILTER_ROOM = 1 << 14 /* instructions */
};

/* A zeroed value has no filter. In `code`, each filter follows one entry whose `k` is the filter's length. */
struct filters {
    bool forbids_all;       /* strict mode, or filters that found no room */
    bool forbids_slow_path; /* signals may not be blocked */
    uint32_t size;          /* entries of `code` that are in use */
    struct sock_filter code[FILTER_ROOM];
};

/* Copies a filter; a NULL program stands for strict mode. Only one thread at a time may add, but any may call
 * filters_would_kill meanwhile. */
void filters_add(struct filters *filters, const struct sock_fprog *program);
bool filters_would_kill(const struct filters *filters, int64_t number, const int64_t arguments[6]);

#pragma GCC visibility pop
