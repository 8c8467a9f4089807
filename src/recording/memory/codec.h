/* Packs a frame's entries. Most are much as they were last time: the same segment follows, with many of the same
 * values. So an entry becomes one byte that says which guesses failed, and the corrections; zstd then finds the repeats
 * in both. Each frame starts with no knowledge, so any can be read alone. */
#pragma once

#include "base/buffer.h"
#include "recording/memory/records.h"

enum {
    FRAME_MAX_RAW_SIZE = 32 << 20
};

struct coded_chunk {
    byte_buffer controls; /* one for each entry */
    byte_buffer corrections;
};

/* A zeroed codec is ready, for packing or for unpacking. A frame starts when `frame` is empty. */
struct trace_codec {
    struct segment_guess *guesses;
    struct coded_chunk frame;
};

/* Adds a slot's entries, and the zero word that ends them. Returns their size, without that. They are tallied on the
 * way, since just to walk them again would take a third as long. */
size_t codec_add_buffer(struct trace_codec *codec, struct span slot, struct record_tally *tally);

/* Appends the packed frame, and empties the coded one. */
void coded_chunk_compress(struct coded_chunk *frame, byte_buffer *packed);
void coded_chunk_deinit(struct coded_chunk *frame);

/* Leaves ENTRY_MAX_SIZE readable bytes behind the result. Returns false if the frame is damaged. */
bool codec_unpack(struct trace_codec *codec, struct span packed, size_t raw_size, byte_buffer *raw);

void codec_deinit(struct trace_codec *codec);
