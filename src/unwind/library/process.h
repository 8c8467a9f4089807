/* Presents this process as an address space for the unwinder. */
#pragma once

#include "unwind/walk.h"

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

extern const struct unwind_space this_process;

/* The build ID in a loaded module's notes; empty if it has none. */
struct span loaded_build_id(const struct dl_find_object *object);

/* The part of this thread's own stack that is known to be readable. It is empty at first. */
struct known_stack {
    uint64_t start;
    uint64_t end;
    uint64_t floor; /* nothing below it belongs to the stack */
};

extern __thread struct known_stack known_stack __attribute__((tls_model("initial-exec")));

/* The part of the known stack from the running frame up. What lies below may have been another stack, with no guard
 * page between, and be unmapped by now. `end` is read before `start`, since a signal handler may fill in both. */
static inline struct unwind_window known_window(void)
{
    uint64_t here = (uint64_t)__builtin_frame_address(0);
    uint64_t end = known_stack.end;
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
    uint64_t start = known_stack.start;
    return (struct unwind_window){here > start && here < end ? here : start, end, 0};
}
