/* Appends numbers and text to byte buffers. Numbers are copied in the host's byte order, which is little-endian. */
#include "base/buffer.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

uint8_t *buffer_extend(byte_buffer *buffer, size_t size)
{
    vector_reserve(buffer, buffer->count + size);
    uint8_t *added = buffer->items + buffer->count;
    buffer->count += size;
    return memset(added, 0, size);
}

void buffer_append(byte_buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_u8(byte_buffer *buffer, uint8_t value)
{
    vector_push(buffer, value);
}

void buffer_u32(byte_buffer *buffer, uint32_t value)
{
    buffer_append(buffer, &value, sizeof value);
}

void buffer_uleb(byte_buffer *buffer, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        buffer_u8(buffer, (uint8_t)(value | 0x80));
    buffer_u8(buffer, (uint8_t)value);
}

void buffer_sleb(byte_buffer *buffer, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        buffer_u8(buffer, (uint8_t)(value | 0x80));
    buffer_u8(buffer, (uint8_t)(value & 0x7f));
}

uint32_t buffer_text(byte_buffer *buffer, const char *text)
{
    size_t offset = buffer->count;
    buffer_append(buffer, text, strlen(text) + 1);
    return (uint32_t)offset;
}

void buffer_align(byte_buffer *buffer, size_t alignment)
{
    buffer_extend(buffer, align_up(buffer->count, alignment) - buffer->count);
}

void buffer_set_u32(byte_buffer *buffer, size_t offset, uint32_t value)
{
    memcpy(buffer->items + offset, &value, sizeof value);
}

struct span buffer_span(const byte_buffer *buffer, uint64_t address)
{
    return (struct span){buffer->items, buffer->count, address};
}

void buffer_print(byte_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    buffer_append(buffer, text, strlen(text));
    free(text);
}
