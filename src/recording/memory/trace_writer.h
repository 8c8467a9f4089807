/* Packs one traced thread's buffers into chunks, and appends those to its trace file. A writer is for one thread, but
 * starts a second one to compress and write. Writers in different threads may share a budget. */
#pragma once

#include "base/threads/worker.h"
#include "recording/memory/codec.h"

#include <stdatomic.h>

/* The bytes that all the writers of a recording may still write. */
struct trace_budget {
    _Atomic int64_t left;
};

/* A full chunk, which the second thread compresses and writes while the next chunk is coded. */
struct outgoing_chunk {
    struct worker_thread thread;
    struct chunk_header header;
    struct coded_chunk coded;
    uint64_t dropped;    /* a result: the chunk's entries, if it was over the budget or could not be written */
    struct error *error; /* a result: why it could not be written */
};

/* To start, set `decoder.output`, `decoder.thread`, `stem` and `budget` in a zeroed writer. It must not move
 * afterwards. */
struct trace_writer {
    struct trace_decoder decoder; /* only counts records, for the chunks' headers */
    const char *stem;             /* the path of the trace file, without its suffix */
    struct trace_budget *budget;
    struct trace_codec codec;
    struct chunk_header chunk; /* of the chunk that is being coded */
    struct outgoing_chunk outgoing;
    uint64_t dropped;         /* entries that were over the budget, or that could not be written */
    uint64_t dropped_written; /* the count of lost entries in the last header that was written */
};

/* Adds a buffer, whose span has its number as the address, and sets `*size` to the size of its entries. Once a chunk
 * has been dropped, the writer only counts the entries that it is given as dropped too. */
struct error *trace_writer_add(struct trace_writer *writer, struct span buffer, size_t *size);

/* Writes what is left, and frees the writer. */
struct error *trace_writer_finish(struct trace_writer *writer);

/* Writes each thread of a recording, its ring included, as a packed trace file in `folder`. */
struct error *memory_recording_pack(struct memory_recording *recording, const char *folder);
