/* Puts the hot code on huge pages. Whatever fails, the program goes on with the pages that it has. */
#include "huge_pages.h"

enum {
    ADVISE_COLLAPSE = 25 /* MADV_COLLAPSE, from Linux 6.1 */
};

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
        replace_by_huge_copy(start, size, PROT_READ | PROT_EXEC);
}
