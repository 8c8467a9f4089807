/* Reads a thread's buffers in order: first those in the chunks of its trace file, then those that are left in its ring.
 * Only one chunk is in memory at a time. */
#pragma once

#include "recording/memory/codec.h"
#include "recording/memory/memory.h"

/* To start, set `thread` and `codec` in a zeroed reader, and call buffer_reader_advance. Set `next_chunk` too, to skip
 * the chunks before it.
 *
 * The span `buffer` has the buffer's number as its address. It may extend past the zero word that ends the entries, and
 * is followed by ENTRY_MAX_SIZE readable bytes. It is valid until the next advance. */
struct buffer_reader {
    const struct memory_thread *thread;
    struct trace_codec *codec; /* borrowed; readers in one thread may share it */
    size_t next_chunk;
    uint64_t ring_buffers_read;
    byte_buffer bytes;     /* the current chunk, unpacked; or the current buffer of the ring */
    uint32_t buffers_left; /* in the current chunk */
    struct span buffer;    /* the current buffer; its `bytes` are NULL after the last */
};

/* Moves to the next buffer. Only a walk over the entries finds where a buffer ends, so the caller passes the `size` of
 * the current buffer's entries; zero at the start. */
struct error *buffer_reader_advance(struct buffer_reader *reader, size_t size);
void buffer_reader_deinit(struct buffer_reader *reader);

/* Cuts a copy of the buffer that a thread was still filling down to its entries, and to the ring's regions and window.
 * The runtime applies those only to full buffers. */
void cut_last_buffer(const struct memory_process *process, const struct ring_header *ring, byte_buffer *buffer);

/* Returns the bytes of a buffer's entries, without the zero word, and adds their number to `*entries`. */
size_t buffer_entries_size(struct span buffer, uint64_t *entries);
