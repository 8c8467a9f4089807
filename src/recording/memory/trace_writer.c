#include "recording/memory/trace_writer.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "recording/folder.h"
#include "recording/memory/buffer_reader.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FRAME_RAW_SIZE = 8 << 20,
};

/* A trace is as private as the ring from which it comes. */
static mode_t mode_of_trace(const char *stem)
{
    char *ring = text_format("%s" RING_SUFFIX, stem);
    mode_t mode = file_is_private(ring) ? 0600 : 0666;
    free(ring);
    return mode;
}

static struct error *append(const char *stem, struct span bytes)
{
    char *path = text_format("%s" TRACE_SUFFIX, stem);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, mode_of_trace(stem));
    off_t size = lseek(descriptor, 0, SEEK_END);
    ssize_t written = descriptor < 0 ? -1 : 0;
    for (; written >= 0 && bytes.size; bytes.size -= written < 0 ? 0 : (size_t)written)
        written = write(descriptor, bytes.bytes += written, bytes.size);
    struct error *error = written < 0 ? error_from_errno("%s: cannot write", path) : NULL;
    if (error && descriptor >= 0 && ftruncate(descriptor, size) != 0)
        error = error_about("it ends in part of a frame", error);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return error;
}

static void store_frame(void *context)
{
    struct trace_writer *writer = context;
    struct outgoing_frame *frame = &writer->outgoing;
    struct chunk_header *header = &frame->header;
    uint64_t entries = frame->coded.controls.count - header->buffer_count;
    byte_buffer bytes = {0};
    buffer_extend(&bytes, sizeof *header);
    if (header->buffer_count)
        coded_chunk_compress(&frame->coded, &bytes);
    header->size = (uint32_t)(bytes.count - sizeof *header);
    memcpy(bytes.items, header, sizeof *header);
    bool fits =
        atomic_fetch_sub(&writer->budget->left, (int64_t)bytes.count) >= (int64_t)bytes.count || !header->buffer_count;
    frame->error = fits ? append(writer->stem, buffer_span(&bytes, 0)) : NULL;
    frame->dropped = frame->error || !fits ? entries : 0;
    vector_deinit(&bytes);
}

static struct error *await_outgoing(struct trace_writer *writer)
{
    helper_wait(&writer->outgoing.helper);
    struct error *error = writer->outgoing.error;
    writer->dropped += writer->outgoing.dropped;
    writer->outgoing.dropped = 0;
    writer->outgoing.error = NULL;
    return error;
}

/* Nothing may follow a frame that was dropped, except a header that says so. */
static struct error *write_frame(struct trace_writer *writer)
{
    struct error *error = await_outgoing(writer);
    const struct memory_thread *thread = writer->counter.thread;
    struct coded_chunk coded = writer->codec.frame;
    struct chunk_header header = writer->frame;
    writer->frame = (struct chunk_header){0};
    writer->codec.frame.controls.count = writer->codec.frame.corrections.count = 0;
    if (writer->dropped && header.buffer_count) {
        writer->dropped += coded.controls.count - header.buffer_count;
        return error;
    }
    header.file = file_header_create(CHUNK_MAGIC, sizeof header);
    header.owner = thread->owner;
    header.translated = thread->translated;
    header.dropped = writer->dropped_written = thread->dropped + writer->dropped;
    header.encoding = CHUNK_PACKED;
    writer->codec.frame = writer->outgoing.coded;
    writer->outgoing.coded = coded;
    writer->outgoing.header = header;
    if (header.raw_size >= FRAME_RAW_SIZE)
        helper_start(&writer->outgoing.helper, store_frame, writer);
    else
        store_frame(writer);
    return error;
}

static void start_frame(struct trace_writer *writer, struct span slot)
{
    const struct trace_decoder *counter = &writer->counter;
    writer->frame = (struct chunk_header){.first_buffer = slot.address,
                                          .first_time = time_at(slot, 0, counter->time),
                                          .notes_before = counter->notes_read,
                                          .previous_number = counter->previous_number};
}

struct error *trace_writer_add(struct trace_writer *writer, struct span slot, size_t *size)
{
    const struct memory_thread *thread = writer->counter.thread;
    struct chunk_header *frame = &writer->frame;
    struct error *error = NULL;
    if (frame->buffer_count && slot.address != frame->first_buffer + frame->buffer_count)
        error = write_frame(writer);
    if (writer->dropped || writer->budget->left < 0 || !entry_at(slot, 0)) {
        *size = buffer_entries_size(slot, &writer->dropped);
        return error;
    }
    if (!frame->buffer_count)
        start_frame(writer, slot);
    struct record_tally tally = tally_begin(&writer->counter, slot.address);
    *size = slot.size = codec_add_buffer(&writer->codec, slot, &tally);
    frame->buffer_count++;
    frame->raw_size += (uint32_t)(slot.size + sizeof(uint32_t));
    frame->records += tally.point.records;
    error = error_first(error, tally.error);
    frame->last_time = writer->counter.time;
    bool lacks_notes = thread->owner.has_pages && thread->translated < entry_position(slot.address, slot.size);
    frame->records = lacks_notes || error ? 0 : frame->records;
    if (!frame->records || frame->raw_size >= FRAME_RAW_SIZE || frame->raw_size >= writer->budget->left / 2)
        error = error_first(error, write_frame(writer));
    return error;
}

struct error *trace_writer_finish(struct trace_writer *writer)
{
    struct error *error = writer->frame.buffer_count ? write_frame(writer) : NULL;
    error = error_first(error, await_outgoing(writer));
    if (writer->dropped_written != writer->counter.thread->dropped + writer->dropped)
        error = error_first(error, write_frame(writer));
    error = error_first(error, await_outgoing(writer));
    helper_deinit(&writer->outgoing.helper);
    coded_chunk_deinit(&writer->outgoing.coded);
    codec_deinit(&writer->codec);
    trace_decoder_deinit(&writer->counter);
    return error;
}

static struct error *pack_thread(struct record_output *output, const struct memory_thread *thread, const char *stem)
{
    struct trace_budget budget = {INT64_MAX};
    struct trace_codec codec = {0};
    struct slot_reader reader = {thread, &codec};
    struct trace_writer writer = {{output, thread}, stem, &budget};
    struct error *error = slot_reader_advance(&reader, 0);
    for (size_t size; !error && reader.slot.bytes;) {
        error = trace_writer_add(&writer, reader.slot, &size);
        if (!error)
            error = slot_reader_advance(&reader, size);
    }
    slot_reader_deinit(&reader);
    codec_deinit(&codec);
    return error_first(error, trace_writer_finish(&writer));
}

struct error *memory_recording_pack(struct memory_recording *recording, const char *folder)
{
    struct record_output output = {recording};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < recording->threads.count; i++) {
        const struct memory_thread *thread = &recording->threads.items[i];
        char *stem = text_format("%s/%s", folder, path_base_name(thread->stem));
        char *earlier = text_format("%s" TRACE_SUFFIX, stem); /* from another copy of the same recording */
        path_remove(earlier);
        error = pack_thread(&output, thread, stem);
        free(earlier);
        free(stem);
    }
    record_output_deinit(&output);
    return error;
}
