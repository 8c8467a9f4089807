/* Packs a frame's entries. Most are what they were last time: the same segment follows, with values that are the same,
 * one stride further, or copies of recent ones. So an entry becomes one byte that says which guesses failed, and the
 * corrections; zstd then finds the repeats in both. Each frame starts with no knowledge, so any can be read alone. */
#pragma once

#include "base/buffer.h"
#include "recording/memory_format.h"

#include <zstd.h>

enum {
    FRAME_MAX_RAW_SIZE = 32 << 20
};

/* A zeroed codec is ready, for packing or for unpacking. */
struct trace_codec {
    struct guesses *guesses;
    byte_buffer controls;
    byte_buffer corrections;
    ZSTD_CCtx *compressor;
    uint32_t last_word;
    uint32_t value_count; /* so far in the frame */
};

/* Adds a slot's entries, and the zero word that ends them. Returns their size, without that. */
size_t codec_add_slot(struct trace_codec *codec, struct span slot);

/* Appends the packed frame, and starts the next. */
void codec_finish_frame(struct trace_codec *codec, byte_buffer *packed);

/* Leaves ENTRY_MAX_SIZE readable bytes behind the result. Returns false if the frame is damaged. */
bool codec_unpack(struct trace_codec *codec, struct span packed, size_t raw_size, byte_buffer *raw);

void codec_deinit(struct trace_codec *codec);
