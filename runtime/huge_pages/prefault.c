/* Does the bulk of relocating the file, before the loader does the rest.
 *
 * First it makes the RELRO segment private in a few steps, where the loader would take a page fault for each page. The
 * whole huge pages in it become anonymous copies, and the kernel copies the rest in one call. Then it applies the
 * relative relocations, from a table that is a sixth of the size of the loader's. */
#include "huge_pages.h"

enum {
    ADVISE_POPULATE_WRITE = 23 /* MADV_POPULATE_WRITE, from Linux 5.14 */
};

static void fault_in(uint64_t start, uint64_t size)
{
    uint64_t huge_start = align_up(start, HUGE_PAGE_BYTES);
    uint64_t huge_end = (start + size) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if (huge_start < huge_end && system_has_huge_pages())
        replace_by_huge_copy(huge_start, huge_end - huge_start, PROT_READ | PROT_WRITE);
    SYSTEM_CALL(__NR_madvise, start, size, ADVISE_POPULATE_WRITE);
}

static void apply_relocations(uint64_t base)
{
    const uint64_t *bitmaps = (const uint64_t *)configured_address(graft_config.bitmaps);
    const uint32_t *addend = (const uint32_t *)(bitmaps + graft_config.bitmap_count);
    uint64_t *words = (uint64_t *)configured_address(graft_config.first_word);
    for (uint64_t i = 0; i < graft_config.bitmap_count; i++, words += 64)
        for (uint64_t bits = bitmaps[i]; bits; bits &= bits - 1)
            words[__builtin_ctzll(bits)] = base + *addend++;
}

uint64_t prefault_relro(void)
{
    uint64_t base = configured_address(graft_config.base);
    if (process_allows_huge_pages())
        fault_in(configured_address(graft_config.relro), graft_config.relro_size);
    apply_relocations(base);
    return base;
}
