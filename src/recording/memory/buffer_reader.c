/* Steps through a thread's buffers, unpacking each chunk when its first buffer is needed. */
#include "recording/memory/buffer_reader.h"

#include "recording/folder.h"
#include "recording/memory/regions.h"
#include "recording/memory/window.h"

size_t buffer_entries_size(struct span buffer, uint64_t *entries)
{
    size_t size = 0;
    for (uint32_t word; (word = entry_at(buffer, size)); ++*entries)
        size += entry_size(word);
    return size;
}

static uint32_t count_instructions(void *context, uint32_t number)
{
    const struct memory_process *process = context;
    const struct placed_module *placed = module_of_run(process, process->modules.count, number);
    return placed ? placed->module->code.runs[number - placed->module->code.first_number].instructions : 0;
}

void cut_last_buffer(const struct memory_process *process, const struct ring_header *ring, byte_buffer *buffer)
{
    buffer->count = buffer_entries_size(buffer_span(buffer, 0), &(uint64_t){0});
    vector_reserve(buffer, buffer->count + WINDOW_GROWTH + ENTRY_MAX_SIZE);
    struct region_state region = ring->region;
    if (ring->has_regions)
        buffer->count = apply_regions(buffer->items, buffer->count, &region);
    if (ring->has_window)
        buffer->count =
            apply_window(buffer->items, buffer->count, ring->window, ring->seen, count_instructions, (void *)process);
}

static struct error *read_chunk(struct buffer_reader *reader, const struct stored_chunk *chunk)
{
    const struct chunk_header *header = &chunk->header;
    byte_buffer packed = {0};
    bool is_packed = header->encoding == CHUNK_PACKED;
    struct error *error = memory_thread_read(reader->thread, TRACE_SUFFIX, chunk->offset, header->size,
                                             is_packed ? &packed : &reader->bytes);
    if (!error && (is_packed ? !codec_unpack(reader->codec, buffer_span(&packed, 0), header->raw_size, &reader->bytes)
                             : header->encoding != CHUNK_RAW))
        error = memory_thread_error(reader->thread, TRACE_SUFFIX, recording_file_is_damaged());
    vector_deinit(&packed);
    reader->buffer = buffer_span(&reader->bytes, header->first_buffer);
    reader->buffers_left = header->buffer_count - 1;
    return error;
}

static struct error *read_from_ring(struct buffer_reader *reader)
{
    const struct memory_thread *thread = reader->thread;
    const struct ring_header *ring = &thread->ring;
    uint64_t number = max_u64(ring->consumed, thread->next_buffer) + reader->ring_buffers_read++;
    reader->buffer = (struct span){0};
    if (!ring->file.version || number > ring->produced || number - ring->consumed == RING_BUFFERS)
        return NULL;
    TRY(memory_thread_read(thread, RING_SUFFIX, ring_buffer_offset(number), BUFFER_CAPACITY, &reader->bytes));
    if (number == ring->produced)
        cut_last_buffer(thread->process, ring, &reader->bytes);
    reader->buffer = buffer_span(&reader->bytes, number);
    return NULL;
}

struct error *buffer_reader_advance(struct buffer_reader *reader, size_t size)
{
    struct span *buffer = &reader->buffer;
    if (!reader->buffers_left)
        return reader->next_chunk < reader->thread->chunks.count
                   ? read_chunk(reader, &reader->thread->chunks.items[reader->next_chunk++])
                   : read_from_ring(reader);
    size += sizeof(uint32_t);
    if (size >= buffer->size)
        return memory_thread_error(reader->thread, TRACE_SUFFIX, recording_file_is_damaged());
    reader->buffers_left--;
    *buffer = (struct span){buffer->bytes + size, buffer->size - size, buffer->address + 1};
    return NULL;
}

void buffer_reader_deinit(struct buffer_reader *reader)
{
    vector_deinit(&reader->bytes);
}
