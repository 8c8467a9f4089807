/* Writes the wire format of protocol buffers. Each function appends one field, given by its number, to `message`. A
 * nested message is built in a buffer of its own, and then appended as bytes. */
#pragma once

#include "base/buffer.h"

#include <string.h>

static inline void protobuf_number(byte_buffer *message, uint32_t field, uint64_t value)
{
    buffer_uleb(message, (uint64_t)field << 3);
    buffer_uleb(message, value);
}

static inline void protobuf_bytes(byte_buffer *message, uint32_t field, const void *bytes, size_t size)
{
    buffer_uleb(message, (uint64_t)field << 3 | 2);
    buffer_uleb(message, size);
    buffer_append(message, bytes, size);
}

/* The text must be UTF-8. */
static inline void protobuf_text(byte_buffer *message, uint32_t field, const char *text)
{
    protobuf_bytes(message, field, text, strlen(text));
}

/* Appends a nested message, and empties `nested` so that it can take the next one. */
static inline void protobuf_nested(byte_buffer *message, uint32_t field, byte_buffer *nested)
{
    protobuf_bytes(message, field, nested->items, nested->count);
    nested->count = 0;
}
