/* Asks the kernel whether huge pages can be had, and moves memory to them. */
#include "huge_pages.h"

/* What follows the first `label` in the text, or a zero if there is none. */
static char letter_behind(const char *text, const char *label)
{
    for (; *text; text++) {
        size_t i = 0;
        while (label[i] && text[i] == label[i])
            i++;
        if (!label[i])
            return text[i];
    }
    return 0;
}

/* A seccomp filter cannot be read, and may kill for the hooks' system calls. Containers have a wide one, which a
 * privileged parent has set. A sandbox that was set without privilege needs NoNewPrivs, and is taken to be narrow. */
bool process_allows_huge_pages(void)
{
    char status[3072];
    system_read_file("/proc/self/status", status, sizeof status);
    bool is_in_sandbox = letter_behind(status, "\nSeccomp:\t") > '0' && letter_behind(status, "\nNoNewPrivs:\t") != '0';
    return letter_behind(status, "\nCpus_allowed") && !is_in_sandbox &&
           letter_behind(status, "\nTHP_enabled:\t") != '0';
}

/* The file lists "always madvise never", with the current choice in brackets. */
bool system_has_huge_pages(void)
{
    char choices[64];
    system_read_file("/sys/kernel/mm/transparent_hugepage/enabled", choices, sizeof choices);
    return letter_behind(choices, "[") == 'a' || letter_behind(choices, "[") == 'm';
}

void replace_by_huge_copy(uint64_t start, uint64_t size, int32_t protection)
{
    int64_t area = SYSTEM_CALL(__NR_mmap, NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area < 0)
        return;
    uint64_t copy = align_up((uint64_t)area, HUGE_PAGE_BYTES);
    bool is_moved = SYSTEM_CALL(__NR_madvise, copy, size, MADV_HUGEPAGE) == 0;
    if (is_moved)
        __builtin_memcpy((void *)copy, (const void *)start, size);
    is_moved = is_moved && SYSTEM_CALL(__NR_mprotect, copy, size, protection) == 0 &&
               SYSTEM_CALL(__NR_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) > 0;
    /* Unmap only what is left around the moved part: another thread may have been given that hole by now. */
    SYSTEM_CALL(__NR_munmap, area, copy - (uint64_t)area + (is_moved ? 0 : size));
    SYSTEM_CALL(__NR_munmap, copy + size, HUGE_PAGE_BYTES - (copy - (uint64_t)area));
}
