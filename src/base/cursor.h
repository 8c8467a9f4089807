/* The bounded cursor through which Graft reads all untrusted bytes. Freestanding.
 *
 * A read past the end gives zero and sets `failed`. The flag stays set, and the position stays where the read failed.
 * So a parser can read a whole record and check for failure once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed bytes. `address` is where the first of them lies in the address space that they come from, usually a
 * file's. */
struct span {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

struct cursor {
    struct span span;
    size_t offset;
    bool failed;
};

static inline struct cursor cursor_over(struct span span)
{
    return (struct cursor){.span = span};
}

/* A cursor at `address` within the span. It has failed already if the address lies outside. */
static inline struct cursor cursor_at(struct span span, uint64_t address)
{
    uint64_t offset = address - span.address;
    if (offset > span.size)
        return (struct cursor){.span = span, .offset = span.size, .failed = true};
    return (struct cursor){.span = span, .offset = offset};
}

static inline uint64_t cursor_address(const struct cursor *cursor)
{
    return cursor->span.address + cursor->offset;
}

static inline size_t cursor_remaining(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->span.size - cursor->offset;
}

/* Returns the next `size` bytes and steps past them. If there are fewer, fails and returns an empty span. */
static inline struct span cursor_take(struct cursor *cursor, uint64_t size)
{
    struct span taken = {.address = cursor_address(cursor)};
    if (size > cursor_remaining(cursor)) {
        cursor->failed = true;
    } else if (size) {
        taken.bytes = cursor->span.bytes + cursor->offset;
        taken.size = size;
        cursor->offset += size;
    }
    return taken;
}

/* Copies the next `size` bytes, or zeros if there are fewer. Returns false if this or an earlier read failed. */
static inline bool cursor_read(struct cursor *cursor, void *destination, size_t size)
{
    struct span taken = cursor_take(cursor, size);
    if (taken.bytes)
        __builtin_memcpy(destination, taken.bytes, size);
    else
        __builtin_memset(destination, 0, size);
    return !cursor->failed;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_read(cursor, &value, sizeof value);
    return value;
}

/* Reads a LEB128 number, DWARF's variable-length integer. */
static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb(cursor, true);
}

/* Reads a zero-terminated string, and returns a pointer into the span; or "" if the terminator is missing. */
static inline const char *cursor_text(struct cursor *cursor)
{
    size_t start = cursor->offset;
    while (cursor_u8(cursor))
        ;
    return cursor->failed ? "" : (const char *)cursor->span.bytes + start;
}
