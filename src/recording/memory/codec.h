/* Compresses and restores the entries of a chunk.
 *
 * Most entries are much as they were last time: a run is followed by the same run as before, with many of the same
 * values. So the codec *guesses*: for each run it remembers three successors and the last values. It codes an entry as
 * one *control* byte that says which guesses failed, and as *corrections* for those. The controls and the corrections
 * each become one zstd frame, which removes what still repeats.
 *
 * Each chunk starts with no guesses, so any chunk can be read alone. codec.c has the exact bits. */
#pragma once

#include "base/buffer.h"
#include "recording/memory/records.h"

enum {
    CHUNK_MAX_RAW_SIZE = 32 << 20 /* a chunk that claims to be larger is damaged */
};

/* A chunk's entries after guessing, and before zstd. */
struct coded_chunk {
    byte_buffer controls; /* a byte for each entry, and for each buffer's zero word */
    byte_buffer corrections;
};

/* A zeroed codec is ready, for packing or for unpacking. Adding a buffer while `chunk` is empty starts a new chunk. For
 * one thread. */
struct trace_codec {
    uint8_t *memory;
    struct run_guess *guesses; /* in `memory`, aligned to a cache line */
    struct coded_chunk chunk;
};

/* Codes a buffer's entries, and the zero word that ends them, into `codec->chunk`. Returns the entries' size, without
 * that word. Each entry is also passed to `counter`, since a second walk just to count would take a third as long
 * again. */
size_t codec_add_buffer(struct trace_codec *codec, struct span buffer, struct record_counter *counter);

/* Compresses the chunk, appends the result to `packed`, and empties the chunk. */
void coded_chunk_compress(struct coded_chunk *chunk, byte_buffer *packed);
void coded_chunk_deinit(struct coded_chunk *chunk);

/* Replaces `raw` by the `raw_size` bytes of entries that `packed` holds, with ENTRY_MAX_SIZE readable bytes behind
 * them. Returns false if the chunk is damaged. */
bool codec_unpack(struct trace_codec *codec, struct span packed, size_t raw_size, byte_buffer *raw);

void codec_deinit(struct trace_codec *codec);
