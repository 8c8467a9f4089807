/* Calls zstd for whole columns, whose frames state their size. */
#include "base/compress.h"

#include <zstd.h>

void compress_column(struct span column, int level, byte_buffer *packed)
{
    size_t room = ZSTD_compressBound(column.size);
    uint8_t *frame = buffer_extend(packed, room);
    packed->count -= room - ZSTD_compress(frame, room, column.bytes, column.size, level);
}

bool decompress_column(struct cursor *packed, uint64_t max_size, byte_buffer *column)
{
    const uint8_t *start = packed->span.bytes + packed->offset;
    struct span frame = cursor_take(packed, ZSTD_findFrameCompressedSize(start, cursor_remaining(packed)));
    uint64_t size = packed->failed ? UINT64_MAX : ZSTD_getFrameContentSize(frame.bytes, frame.size);
    return size <= max_size &&
           (!size || ZSTD_decompress(buffer_extend(column, size), size, frame.bytes, frame.size) == size);
}
