/* Collects coded buffers until a chunk is full, and then compresses and appends it. An append that fails is undone, so
 * that the file ends in a whole chunk. */
#include "recording/memory/trace_writer.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "recording/folder.h"
#include "recording/memory/buffer_reader.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_RAW_SIZE = 8 << 20,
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
        error = error_about("it ends in part of a chunk", error);
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return error;
}

static void store_chunk(void *context)
{
    struct trace_writer *writer = context;
    struct outgoing_chunk *chunk = &writer->outgoing;
    struct chunk_header *header = &chunk->header;
    uint64_t entries = chunk->coded.controls.count - header->buffer_count;
    byte_buffer bytes = {0};
    buffer_extend(&bytes, sizeof *header);
    if (header->buffer_count)
        coded_chunk_compress(&chunk->coded, &bytes);
    header->size = (uint32_t)(bytes.count - sizeof *header);
    memcpy(bytes.items, header, sizeof *header);
    bool fits =
        atomic_fetch_sub(&writer->budget->left, (int64_t)bytes.count) >= (int64_t)bytes.count || !header->buffer_count;
    chunk->error = fits ? append(writer->stem, buffer_span(&bytes, 0)) : NULL;
    chunk->dropped = chunk->error || !fits ? entries : 0;
    vector_deinit(&bytes);
}

static struct error *await_outgoing(struct trace_writer *writer)
{
    worker_thread_wait(&writer->outgoing.thread);
    struct error *error = writer->outgoing.error;
    writer->dropped += writer->outgoing.dropped;
    writer->outgoing.dropped = 0;
    writer->outgoing.error = NULL;
    return error;
}

/* Ends the current chunk and stores it; a full one in the second thread. Once a chunk has been dropped, later ones are
 * dropped too, so that the trace has no hole. Only an empty chunk that reports the loss may follow. */
static struct error *write_chunk(struct trace_writer *writer)
{
    struct error *error = await_outgoing(writer);
    const struct memory_thread *thread = writer->decoder.thread;
    struct coded_chunk coded = writer->codec.chunk;
    struct chunk_header header = writer->chunk;
    writer->chunk = (struct chunk_header){0};
    writer->codec.chunk.controls.count = writer->codec.chunk.corrections.count = 0;
    if (writer->dropped && header.buffer_count) {
        writer->dropped += coded.controls.count - header.buffer_count;
        return error;
    }
    header.file = file_header_create(CHUNK_FORMAT, sizeof header);
    header.owner = thread->owner;
    header.translated = thread->translated;
    header.dropped = writer->dropped_written = thread->dropped + writer->dropped;
    header.encoding = CHUNK_PACKED;
    writer->codec.chunk = writer->outgoing.coded;
    writer->outgoing.coded = coded;
    writer->outgoing.header = header;
    if (header.raw_size >= CHUNK_RAW_SIZE)
        worker_thread_start(&writer->outgoing.thread, store_chunk, writer);
    else
        store_chunk(writer);
    return error;
}

static void start_chunk(struct trace_writer *writer, struct span buffer)
{
    const struct trace_decoder *decoder = &writer->decoder;
    writer->chunk = (struct chunk_header){.first_buffer = buffer.address,
                                          .first_time = time_at(buffer, 0, decoder->time),
                                          .notes_before = decoder->notes_read,
                                          .previous_number = decoder->previous_number};
}

struct error *trace_writer_add(struct trace_writer *writer, struct span buffer, size_t *size)
{
    const struct memory_thread *thread = writer->decoder.thread;
    struct chunk_header *chunk = &writer->chunk;
    struct error *error = NULL;
    if (chunk->buffer_count && buffer.address != chunk->first_buffer + chunk->buffer_count)
        error = write_chunk(writer);
    if (writer->dropped || writer->budget->left < 0 || !entry_at(buffer, 0)) {
        *size = buffer_entries_size(buffer, &writer->dropped);
        return error;
    }
    if (!chunk->buffer_count)
        start_chunk(writer, buffer);
    struct record_counter counter = record_counter_begin(&writer->decoder, buffer.address);
    *size = buffer.size = codec_add_buffer(&writer->codec, buffer, &counter);
    chunk->buffer_count++;
    chunk->raw_size += (uint32_t)(buffer.size + sizeof(uint32_t));
    chunk->records += counter.state.records;
    error = error_first(error, counter.error);
    chunk->last_time = writer->decoder.time;
    bool lacks_notes = thread->owner.has_pages && thread->translated < entry_position(buffer.address, buffer.size);
    chunk->records = lacks_notes || error ? 0 : chunk->records;
    if (!chunk->records || chunk->raw_size >= CHUNK_RAW_SIZE || chunk->raw_size >= writer->budget->left / 2)
        error = error_first(error, write_chunk(writer));
    return error;
}

struct error *trace_writer_finish(struct trace_writer *writer)
{
    struct error *error = writer->chunk.buffer_count ? write_chunk(writer) : NULL;
    error = error_first(error, await_outgoing(writer));
    if (writer->dropped_written != writer->decoder.thread->dropped + writer->dropped)
        error = error_first(error, write_chunk(writer));
    error = error_first(error, await_outgoing(writer));
    worker_thread_deinit(&writer->outgoing.thread);
    coded_chunk_deinit(&writer->outgoing.coded);
    codec_deinit(&writer->codec);
    trace_decoder_deinit(&writer->decoder);
    return error;
}

static struct error *pack_thread(struct record_output *output, const struct memory_thread *thread, const char *stem)
{
    struct trace_budget budget = {INT64_MAX};
    struct trace_codec codec = {0};
    struct buffer_reader reader = {.thread = thread, .codec = &codec};
    struct trace_writer writer = {.decoder = {.output = output, .thread = thread}, .stem = stem, .budget = &budget};
    struct error *error = buffer_reader_advance(&reader, 0);
    for (size_t size; !error && reader.buffer.bytes;) {
        error = trace_writer_add(&writer, reader.buffer, &size);
        if (!error)
            error = buffer_reader_advance(&reader, size);
    }
    buffer_reader_deinit(&reader);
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
