/* Finds the program headers of a file that this process has loaded. Freestanding. */
#pragma once

#include "unwind/readable.h"

#include <elf.h>

/* Returns the program headers that follow an ELF header in memory; or NULL, unless they are mapped as far from it as in
 * the file. `header` must be the start of a readable page. The kernel is asked whether the table can be read only if it
 * lies beyond that page. */
static inline const Elf64_Phdr *loaded_segments(const Elf64_Ehdr *header)
{
    uint64_t start = (uint64_t)header + header->e_phoff;
    uint64_t size = header->e_phnum * sizeof(Elf64_Phdr);
    if (!size || size > PAGE_BYTES)
        return NULL;
    if (header->e_phoff > PAGE_BYTES - size && !(page_is_readable(start) && page_is_readable(start + size - 1)))
        return NULL;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)start;
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++)
        if (segment->p_type == PT_LOAD && in_range(header->e_phoff, segment->p_offset, segment->p_filesz))
            return segments;
    return NULL;
}
