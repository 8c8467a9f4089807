/* Counts the pages of the RELRO segment that relocations touch. */
#include "rewrite/plan/prefault.h"

#include "binary/elf/early_resolver.h"
#include "rewrite/plan/heap_hooks.h"

/* A page that the loader does not write stays shared between processes, which a copy of it would not. */
static const double MIN_WRITTEN_SHARE = 0.75;

bool prefault_pays(const struct program *program)
{
    const Elf64_Phdr *relro = image_segment(program->image, PT_GNU_RELRO);
    if (!relro || relro->p_memsz < HUGE_PAGE_BYTES || !needs_glibc(program->image))
        return false;
    uint64_t pages = 0;
    uint64_t written = 0;
    for (; pages < relro->p_memsz / PAGE_BYTES; pages++)
        written += relocations_touch(&program->relocations, relro->p_vaddr + pages * PAGE_BYTES, PAGE_BYTES);
    return (double)written >= MIN_WRITTEN_SHARE * (double)pages && can_add_early_resolver(program->image);
}
