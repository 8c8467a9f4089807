/* Unpacks .gnu_debugdata with liblzma, and opens the result as an image. */
#include "symbolize/mini_debug.h"

#include <lzma.h>

enum {
    STEP = 1 << 16,
    MAX_SIZE = 1 << 30, /* of the result, and of the decoder's own memory */
};

static bool unpack(struct span packed, byte_buffer *bytes)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_SIZE, 0);
    stream.next_in = packed.bytes;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && bytes->count < MAX_SIZE) {
        stream.next_out = buffer_extend(bytes, STEP);
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        bytes->count -= stream.avail_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

void mini_debug_add_symbols(const struct image *image, struct mini_debug *mini, symbol_vector *symbols)
{
    const struct section *section = image_section(image, ".gnu_debugdata");
    if (!section || !unpack(image_section_bytes(image, section), &mini->bytes))
        return;
    struct error *error = image_open_memory(image->path, buffer_span(&mini->bytes, 0), &mini->image);
    if (!error)
        image_read_symbols(&mini->image, symbols);
    error_destroy(error);
}

void mini_debug_close(struct mini_debug *mini)
{
    image_close(&mini->image);
    vector_deinit(&mini->bytes);
}
