/* Allocation that never returns NULL: with no memory left, Graft says so and exits. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Zeroed memory for `count` items; release it with free(). */
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *reallocate(void *items, size_t count, size_t item_size);

/* Gives what has been freed back to the system, before a phase that needs much in large pieces. */
void release_free_memory(void);

__attribute__((returns_nonnull)) char *text_copy(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *text_format_list(const char *format, va_list arguments);
