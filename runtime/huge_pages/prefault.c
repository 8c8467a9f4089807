/* Makes the file's RELRO segment private and writable in a few steps, before the loader takes a page fault for each of
 * its pages. The whole huge pages in it become anonymous copies, and the kernel copies the rest in one call. */
#include "huge_pages.h"

enum {
    ADVISE_POPULATE_WRITE = 23 /* MADV_POPULATE_WRITE, from Linux 5.14 */
};

uint64_t prefault_relro(void)
{
    uint64_t start = configured_address(graft_config.relro);
    uint64_t huge_start = align_up(start, HUGE_PAGE_BYTES);
    uint64_t huge_size = (start + graft_config.relro_size - huge_start) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if (process_allows_huge_pages()) {
        if (huge_size && system_has_huge_pages())
            replace_by_huge_copy(huge_start, huge_size, PROT_READ | PROT_WRITE);
        SYSTEM_CALL(__NR_madvise, start, graft_config.relro_size, ADVISE_POPULATE_WRITE);
    }
    return configured_address(graft_config.base);
}
