/* Packs a thread's slots into frames, and appends those to its trace file. */
#pragma once

#include "base/threads/worker.h"
#include "recording/memory/codec.h"

#include <stdatomic.h>

/* The bytes that all the writers of a recording may still write. */
struct trace_budget {
    _Atomic int64_t left;
};

/* A full frame, which a helper compresses and writes while the next is coded. */
struct outgoing_frame {
    struct helper helper;
    struct chunk_header header;
    struct coded_chunk coded;
    uint64_t dropped; /* a result, as is the next */
    struct error *error;
};

/* Set the first three, and zero the rest. */
struct trace_writer {
    struct trace_decoder counter;
    const char *stem; /* of the file to write */
    struct trace_budget *budget;
    struct trace_codec codec;
    struct chunk_header frame;
    struct outgoing_frame outgoing;
    uint64_t dropped; /* entries that were over the budget, or that could not be written */
    uint64_t dropped_written;
};

/* Gives the size of the slot's entries. After a failure, the writer only counts what it is given. */
struct error *trace_writer_add(struct trace_writer *writer, struct span slot, size_t *size);

/* Writes what is left, and frees the writer. */
struct error *trace_writer_finish(struct trace_writer *writer);

/* Packs all the threads of a recording into another folder. */
struct error *memory_recording_pack(struct memory_recording *recording, const char *folder);
