/* Raw system calls and bounded strings, for code that cannot use libc. A failed call returns minus its errno. */
#pragma once

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline int64_t system_call6(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f)
{
    register int64_t fourth __asm__("r10") = d;
    register int64_t fifth __asm__("r8") = e;
    register int64_t sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* The runtimes that record define this as watched_system_call; see state.h. */
#ifndef SYSTEM_CALL_FUNCTION
#define SYSTEM_CALL_FUNCTION system_call6
#endif

#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                                              \
    SYSTEM_CALL_FUNCTION(number, (int64_t)(a), (int64_t)(b), (int64_t)(c), (int64_t)(d), (int64_t)(e), (int64_t)(f))

/* Makes a system call, given its number and up to six arguments. */
#define SYSTEM_CALL(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline int64_t system_open(const char *path, int32_t flags)
{
    return SYSTEM_CALL(__NR_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

static inline void system_close(int64_t descriptor)
{
    SYSTEM_CALL(__NR_close, descriptor);
}

/* Returns the file's size, and moves the descriptor's offset to its end. */
static inline uint64_t system_file_size(int64_t descriptor)
{
    const int32_t from_end = 2;
    return (uint64_t)SYSTEM_CALL(__NR_lseek, descriptor, 0, from_end);
}

/* Reads the start of a file, with a terminator behind it. Returns how many bytes were read. */
static inline int64_t system_read_file(const char *path, char *buffer, size_t capacity)
{
    int64_t descriptor = system_open(path, O_RDONLY);
    int64_t size = descriptor < 0 ? descriptor : SYSTEM_CALL(__NR_read, descriptor, buffer, capacity - 1);
    if (descriptor >= 0)
        system_close(descriptor);
    buffer[size > 0 ? size : 0] = '\0';
    return size;
}

/* A terminated string of fixed capacity. What does not fit is cut off. */
struct text {
    size_t length;
    char bytes[PATH_MAX];
};

static inline void text_add_char(struct text *text, char letter)
{
    if (text->length + 1 < sizeof text->bytes)
        text->bytes[text->length++] = letter;
    text->bytes[text->length] = '\0';
}

static inline void text_add(struct text *text, const char *more)
{
    while (*more)
        text_add_char(text, *more++);
}

static inline void text_set(struct text *text, const char *start)
{
    text->length = 0;
    text->bytes[0] = '\0';
    text_add(text, start);
}

static inline void text_add_decimal(struct text *text, uint64_t number)
{
    uint64_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit; unit /= 10)
        text_add_char(text, (char)('0' + number / unit % 10));
}

static inline void text_add_hex(struct text *text, uint64_t number)
{
    for (int32_t shift = 60; shift >= 0; shift -= 4)
        text_add_char(text, "0123456789abcdef"[number >> shift & 15]);
}
