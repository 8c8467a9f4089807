/* A byte buffer is a growable array of bytes, in which Graft builds code, sections and files. Numbers are written
 * little-endian. A zeroed buffer is empty; vector_deinit frees one. Appending invalidates pointers into the buffer. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

typedef VECTOR(uint8_t) byte_buffer;

/* Appends `size` zero bytes and returns them. */
uint8_t *buffer_extend(byte_buffer *buffer, size_t size);

void buffer_append(byte_buffer *buffer, const void *bytes, size_t size);
void buffer_u8(byte_buffer *buffer, uint8_t value);
void buffer_u32(byte_buffer *buffer, uint32_t value);
void buffer_uleb(byte_buffer *buffer, uint64_t value);
void buffer_sleb(byte_buffer *buffer, int64_t value);

/* Appends a string with its terminator, and returns its offset. */
uint32_t buffer_text(byte_buffer *buffer, const char *text);

/* Appends formatted text, without a terminator. */
__attribute__((format(printf, 2, 3))) void buffer_print(byte_buffer *buffer, const char *format, ...);

/* Appends zeros until the size is a multiple of `alignment`. */
void buffer_align(byte_buffer *buffer, size_t alignment);

/* Overwrites four bytes that were appended earlier, such as a length that was not yet known. */
void buffer_set_u32(byte_buffer *buffer, size_t offset, uint32_t value);

/* Lends the buffer's bytes as a span that starts at `address`. The span is valid until the buffer grows. */
struct span buffer_span(const byte_buffer *buffer, uint64_t address);
