/* A resume point is an instruction at which a stopped thread will go on, now or later. It is the thread's instruction
 * pointer, one that the kernel has saved for when a signal handler returns, or the address to which the system-call
 * stub returns. Code may be overwritten or unmapped only while no resume point lies in it.
 *
 * The return addresses of the program's calls need no search: none points into a copy or inside a patch. */
#pragma once

#include "process/attach/stub.h"

struct resume_point {
    uint64_t address;
    uint64_t saved_at;            /* the stack word that holds `address`; zero if it is the thread's rip */
    struct frozen_thread *thread; /* valid until the process is thawed */
};

typedef VECTOR(struct resume_point) resume_point_vector;

/* Finds the resume points of all threads, sorted by address. The caller frees the vector. */
resume_point_vector find_resume_points(struct frozen_process *process, const struct stub *stub);

/* Makes the thread go on at `address` instead. `point` itself is not updated. Returns false on failure. */
bool move_resume_point(const struct frozen_process *process, const struct resume_point *point, uint64_t address);
