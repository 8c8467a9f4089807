/* Packs a column of numbers into one zstd frame, and unpacks it. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Appends the frame to `packed`. */
void compress_column(struct span column, int level, byte_buffer *packed);

/* Steps over one frame, and appends its contents to `column`. Returns false if the frame is damaged, or holds more than
 * `max_size` bytes. */
bool decompress_column(struct cursor *packed, uint64_t max_size, byte_buffer *column);
