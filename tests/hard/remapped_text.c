/* Replaces its own code by anonymous memory that may get huge pages: first the segment that holds `work`, as Node.js
 * does, and then every executable segment that the program headers list. */
#include "../programs/subject.h"

#include <link.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    PAGE = 4096
};

SEPARATE static void work(int round)
{
    printf("round %d\n", round);
}

SEPARATE static void remap(uintptr_t start, uintptr_t end)
{
    start -= start % PAGE;
    size_t size = (end - start + PAGE - 1) / PAGE * PAGE;
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(copy != MAP_FAILED, "mmap");
    madvise(copy, size, MADV_HUGEPAGE);
    memcpy(copy, (void *)start, size);
    require(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0, "mprotect");
    require(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED, "mremap");
}

static bool holds_work(const struct dl_phdr_info *module, const ElfW(Phdr) * segment)
{
    return segment->p_type == PT_LOAD && (uintptr_t)work - module->dlpi_addr - segment->p_vaddr < segment->p_memsz;
}

static int remap_module(struct dl_phdr_info *module, size_t size, void *takes_all)
{
    (void)size;
    const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
    bool is_ours = false;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end; segment++)
        is_ours |= holds_work(module, segment);
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; is_ours && segment < end; segment++)
        if (holds_work(module, segment) || (takes_all && segment->p_type == PT_LOAD && (segment->p_flags & PF_X)))
            remap(module->dlpi_addr + segment->p_vaddr, module->dlpi_addr + segment->p_vaddr + segment->p_memsz);
    return is_ours;
}

int main(int count, char **words)
{
    work(1);
    printf("remapped: %d\n", dl_iterate_phdr(remap_module, NULL));
    work(2);
    if (!has_argument(count, words, "train"))
        printf("remapped all: %d\n", dl_iterate_phdr(remap_module, words));
    work(3);
    return 0;
}
