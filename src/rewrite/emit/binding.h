/* Binding tells a finished instrumented file of the one run that it is for. It comes after emitting, so that the same
 * bytes can serve many runs. It changes only the runtime's configuration and the room that was left for its paths. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <limits.h>

/* The room for each of the paths. */
#define BOUND_PATH_SIZE PATH_MAX

struct binding {
    const char *folder;    /* where to record, whatever the environment says */
    const char *loss_pipe; /* the FIFO through which to count a loss when no file can be written; or NULL */
    uint64_t packer;       /* as in struct memory_options */
};

/* Binds a file whose plan had `will_be_bound`. `config` is the address that emit_recording_file gave. */
struct error *bind_file(const struct binding *binding, uint64_t config, byte_buffer *file);
