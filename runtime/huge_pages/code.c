/* Puts the hot code on huge pages. Whatever fails, the program goes on with the pages that it has. */
#include "huge_pages.h"

enum {
    ADVISE_COLLAPSE = 25 /* MADV_COLLAPSE, from Linux 6.1 */
};

/* Replaces the code by an anonymous copy on huge pages. One mremap puts that in place, so other threads may be
 * running there. */
static void replace_by_copy(uint64_t start, uint64_t size)
{
    int64_t area = SYSTEM_CALL(__NR_mmap, NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area < 0)
        return;
    uint64_t copy = align_up((uint64_t)area, HUGE_PAGE_BYTES);
    bool is_moved = SYSTEM_CALL(__NR_madvise, copy, size, MADV_HUGEPAGE) == 0;
    if (is_moved)
        __builtin_memcpy((void *)copy, (const void *)start, size);
    is_moved = is_moved && SYSTEM_CALL(__NR_mprotect, copy, size, PROT_READ | PROT_EXEC) == 0 &&
               SYSTEM_CALL(__NR_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) > 0;
    /* Unmap only what is left around the moved part: another thread may have been given that hole by now. */
    SYSTEM_CALL(__NR_munmap, area, copy - (uint64_t)area + (is_moved ? 0 : size));
    SYSTEM_CALL(__NR_munmap, copy + size, HUGE_PAGE_BYTES - (copy - (uint64_t)area));
}

/* First asks for huge pages of the file itself. Those are better, where the kernel has them: processes share them,
 * and profilers know what they hold. */
void move_code_to_huge_pages(void)
{
    if (!graft_config.code_size)
        return;
    uint64_t first = configured_address(graft_config.code);
    uint64_t start = align_up(first, HUGE_PAGE_BYTES); /* an old loader ignores the segment's alignment */
    uint64_t size = (first + graft_config.code_size - start) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if (size && SYSTEM_CALL(__NR_madvise, start, size, ADVISE_COLLAPSE) != 0)
        replace_by_copy(start, size);
}
