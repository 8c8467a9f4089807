/* Makes gzip members with libdeflate. */
#include "report/export/gzip.h"

#include <libdeflate.h>

enum {
    FASTEST_LEVEL = 1
};

static void append_gzip(byte_buffer *output, const byte_buffer *plain)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
    size_t room = libdeflate_gzip_compress_bound(compressor, plain->count);
    uint8_t *packed = buffer_extend(output, room);
    output->count -= room - libdeflate_gzip_compress(compressor, plain->items, plain->count, packed, room);
    libdeflate_free_compressor(compressor);
}

void drain_buffer(byte_buffer *plain, bool compresses, FILE *stream)
{
    byte_buffer packed = {0};
    vector_reserve(plain, 1);
    if (compresses)
        append_gzip(&packed, plain);
    const byte_buffer *written = compresses ? &packed : plain;
    fwrite(written->items, 1, written->count, stream);
    plain->count = 0;
    vector_deinit(&packed);
}
