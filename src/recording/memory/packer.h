/* The packer empties the rings of a `memory` recording while the traced command runs, so that the program's threads
 * spend no time on writing. Its worker threads watch the folder for new rings. They compress full buffers into the
 * trace files; or, for a live simulation, decode them into a sink and write nothing.
 *
 * Start and stop it from one thread. A sink is called from the single worker that it then has. */
#pragma once

#include "recording/memory/trace_writer.h"

#include <pthread.h>

struct packer_worker;

/* Before packer_start, set `folder` and `max_size` in a zeroed packer, and for a live simulation also `recording` and
 * `sink`. The packer must not move until packer_stop. */
struct packer {
    const char *folder;
    uint64_t max_size;                  /* the most bytes that all trace files may take; zero for no limit */
    struct memory_recording *recording; /* receives the modules and processes to which the sink's records refer */
    struct trace_sink sink;

    uint64_t identity;
    struct trace_budget budget;
    VECTOR(struct packer_worker *) workers;
    _Atomic bool is_stopping;
    _Atomic bool lacks_privilege; /* a result: some process was not allowed to read physical addresses */
};

/* Identifies this process. The runtime must be given this value, so that it leaves its full buffers to the packer. */
uint64_t packer_identity(void);

/* Starts the workers, with all signals blocked. The packer needs packer_stop even after a failure. */
struct error *packer_start(struct packer *packer);

/* Takes what is left in the rings, joins the workers, and returns the first error of any. A traced thread that is still
 * alive writes its own chunks from then on. */
struct error *packer_stop(struct packer *packer);
