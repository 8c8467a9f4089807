/* Compresses exports with gzip. A gzip file may consist of several members, which readers take as one, so a long export
 * is compressed piece by piece. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

enum {
    GZIP_CHUNK_SIZE = 1 << 20, /* how many bytes an export collects before it drains them */
};

/* Writes the buffer to the stream, as one member if `compresses` is set, and empties it. The caller finds a failure
 * with ferror(). */
void drain_buffer(byte_buffer *plain, bool compresses, FILE *stream);
