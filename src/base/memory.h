/* Allocates memory and strings. These functions never return NULL: with no memory left, Graft says so and exits. The
 * caller releases each result with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Zeroed memory for `count` items. */
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t item_size);

/* Resizes `items`, which may be NULL, to `count` items. Added memory is not zeroed. */
__attribute__((returns_nonnull)) void *reallocate(void *items, size_t count, size_t item_size);

/* Zeroed memory of which little will be touched, and which costs only that little. It needs free_sparse. */
__attribute__((returns_nonnull)) void *allocate_sparse(size_t size);
void free_sparse(void *memory, size_t size);

/* Returns freed heap memory to the kernel. It lowers the peak if called before a phase that allocates large blocks. */
void release_free_memory(void);

/* Returns the whole pages among these bytes of an allocation to the kernel. Their contents are lost. */
void discard_pages(const void *bytes, size_t size);

__attribute__((returns_nonnull)) char *text_copy(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *text_format_list(const char *format, va_list arguments);
