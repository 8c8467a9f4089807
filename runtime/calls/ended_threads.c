/* Deals with the stream of a thread that has ended. A server may start threads for ever, so under the options that
 * promise a bounded recording, a file must not remain for each of them. */
#include "flush.h"

enum {
    OWN_SUMMARIES = 64 /* this many threads of a process keep a summary to themselves */
};

/* Moves the last events into the flight file, and removes the thread's own. This runs under the hub's lock, and so may
 * not take the module's for its scratch space. */
static void remove_from_flight(struct stream *stream, const struct calls_header *header)
{
    int64_t grown = (int64_t)((uintptr_t)stream->limit - (uintptr_t)header + header->stale) - PAGE_BYTES;
    if (flush_buffer(stream, -1, true) != 0)
        return;
    if (grown)
        flight_take_room(&header->options, -grown);
    remove_stream_file(stream, CALLS_SUFFIX);
}

/* Keeps the stream for a later thread to take over. Returns whether it did. */
static bool keep_as_spare(struct hub *hub, const struct stream *stream, const struct calls_header *header)
{
    if (!header->options.is_summary || stream->number < OWN_SUMMARIES || stream->dropped ||
        hub->spare_stream_count == COUNT_OF(hub->spare_streams))
        return false;
    hub->spare_streams[hub->spare_stream_count++] = *stream;
    return true;
}

void close_stream(struct stream *stream)
{
    struct hub *hub = process_hub();
    const struct calls_header *header = stream->buffer;
    bool is_whole = header && stream->limit; /* strict mode clears the limit */
    if (header && !(is_whole && keep_as_spare(hub, stream, header))) {
        bool counts_for_others = &header->dropped == hub->mapped_losses;
        if (is_whole && header->options.max_size && !counts_for_others)
            remove_from_flight(stream, header);
        release_drain(stream);
        if (!counts_for_others)
            SYSTEM_CALL(__NR_munmap, stream->buffer, header->buffer_size);
    }
    *stream = (struct stream){.number = stream->number};
}

void take_over_spare_stream(struct stream *stream)
{
    struct hub *hub = process_hub();
    struct stream spare = {0};
    take_lock(&hub->lock);
    if (hub->spare_stream_count)
        spare = hub->spare_streams[--hub->spare_stream_count];
    release_lock(&hub->lock);
    struct calls_header *header = spare.buffer;
    if (!header)
        return;
    int64_t descriptor = borrow_descriptor(&spare, CALLS_SUFFIX);
    if (descriptor >= 0 && flush_buffer(&spare, descriptor, true) == 0) {
        header->later_threads++;
        *stream = spare;
        stream->ticks = stream->frame_base = 0;
    }
    return_descriptor(descriptor);
}
