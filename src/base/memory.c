/* Wraps libc's allocators, so that no caller has to check for NULL. */
#include "base/memory.h"

#include "base/numbers.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("graft: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t item_size)
{
    return checked(calloc(count ? count : 1, item_size));
}

void *reallocate(void *items, size_t count, size_t item_size)
{
    return checked(reallocarray(items, count ? count : 1, item_size));
}

void *allocate_sparse(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        madvise(memory, size, MADV_NOHUGEPAGE);
    return checked(memory == MAP_FAILED ? NULL : memory);
}

void free_sparse(void *memory, size_t size)
{
    munmap(memory, size);
}

char *text_copy(const char *text)
{
    return checked(strdup(text));
}

char *text_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void release_free_memory(void)
{
    malloc_trim(0);
}

void discard_pages(const void *bytes, size_t size)
{
    size_t skipped = align_up((uintptr_t)bytes, PAGE_BYTES) - (uintptr_t)bytes;
    if (bytes && size >= skipped + PAGE_BYTES)
        madvise((char *)bytes + skipped, (size - skipped) / PAGE_BYTES * PAGE_BYTES, MADV_DONTNEED);
}
