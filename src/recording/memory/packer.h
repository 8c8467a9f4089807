/* Empties the rings of a `memory` recording while the command runs: into packed frames, or into a sink. */
#pragma once

#include "recording/memory/trace_writer.h"

#include <pthread.h>

struct packer_worker;

/* Set the first four, and zero the rest. */
struct packer {
    const char *folder;
    uint64_t max_size;                  /* zero for no limit */
    struct memory_recording *recording; /* with `sink`: takes the modules. Nothing is written then */
    struct trace_sink sink;

    uint64_t identity;
    struct trace_budget budget;
    VECTOR(struct packer_worker *) workers;
    _Atomic bool is_stopping;
    _Atomic bool lacks_privilege; /* a result */
};

/* What the runtime must be told, to leave its rings to this process. */
uint64_t packer_identity(void);

struct error *packer_start(struct packer *packer);

/* Finishes the threads that have ended. Those that live on write their own frames from here. */
struct error *packer_stop(struct packer *packer);
