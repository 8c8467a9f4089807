/* This process, as an address space for the unwinder. */
#pragma once

#include "unwind/walk.h"

extern const struct unwind_space this_process;

/* The part of this thread's own stack that is known to be readable. It is empty at first. */
struct known_stack {
    uint64_t start;
    uint64_t end;
    uint64_t floor; /* nothing below it belongs to the stack */
};

extern __thread struct known_stack known_stack __attribute__((tls_model("initial-exec")));
