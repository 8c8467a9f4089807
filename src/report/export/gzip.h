#pragma once

#include "base/buffer.h"

#include <stdio.h>

enum {
    GZIP_CHUNK_SIZE = 1 << 20,
    GZIP_USUAL_LEVEL = 6
};

/* Appends one member; a reader takes several in a row for one file. `level` is zlib's. */
void append_gzip(byte_buffer *output, const byte_buffer *plain, int level);

/* Writes and empties the buffer. The stream keeps any failure. */
void drain_buffer(byte_buffer *plain, bool compresses, FILE *stream);
