/* Reads a thread's slots in order: those of its frames, then what is left in its ring. Holds one frame at a time. */
#pragma once

#include "recording/memory/codec.h"
#include "recording/memory/memory.h"

/* A slot's span has its number as its address, may go on behind the zero word, and is followed by ENTRY_MAX_SIZE
 * readable bytes. With the first three set and the rest zeroed, a reader is before that frame. */
struct slot_reader {
    const struct memory_thread *thread;
    struct trace_codec *codec;
    size_t next_frame;
    uint64_t ring_slots_read;
    byte_buffer bytes;
    uint32_t slots_left; /* of the frame */
    struct span slot;    /* has no bytes at the end */
};

/* Goes on to the next slot. `size` is that of the entries in the one before. */
struct error *slot_reader_advance(struct slot_reader *reader, size_t size);
void slot_reader_deinit(struct slot_reader *reader);

/* The runtime has not cut the ring's last slot to its window. */
void cut_last_slot(const struct memory_process *process, const struct ring_header *ring, byte_buffer *slot);

size_t buffer_entries_size(struct span slot, uint64_t *entries);
