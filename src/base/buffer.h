/* Growing byte strings, written little-endian. A zeroed buffer is empty; vector_deinit frees one. */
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

/* Without a terminator. */
__attribute__((format(printf, 2, 3))) void buffer_print(byte_buffer *buffer, const char *format, ...);

void buffer_align(byte_buffer *buffer, size_t alignment);
void buffer_set_u32(byte_buffer *buffer, size_t offset, uint32_t value);

struct span buffer_span(const byte_buffer *buffer, uint64_t address);
