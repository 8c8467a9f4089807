/* Reads the program's memory at addresses that may be bad, on the slow path. */
#include "values.h"

#include "unwind/readable.h"

#include <linux/prctl.h>
#include <linux/uio.h>

/* A filter may also answer in the kernel's place, so the answer for a page that cannot exist is checked too. */
bool can_peek(uint64_t address)
{
    const struct filters *filters = &process_hub()->filters;
    const int64_t question[6] = {-1, (int64_t)(address / PAGE_BYTES * PAGE_BYTES + 8), 0, 8};
    if (filters->size && (filters_would_kill(filters, __NR_rt_sigprocmask, question) || page_is_readable(UINT64_MAX)))
        return false;
    return page_is_readable(address);
}

/* Has the kernel copy the bytes, which is safe whatever other threads do meanwhile. `first` of them lie in the first
 * page. Sandboxes often kill for this call, so it is made only outside them. Returns minus an errno on failure. */
static int64_t copy_by_kernel(const struct thread *thread, uint64_t address, uint64_t first, uint64_t size,
                              uint8_t *bytes)
{
    if (process_hub()->filters.size || SYSTEM_CALL(__NR_prctl, PR_GET_SECCOMP) != 0)
        return -EPERM;
    const struct iovec own = {bytes, size};
    const struct iovec pieces[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
    int64_t copied = system_call6(__NR_process_vm_readv, thread->id, (int64_t)&own, 1, (int64_t)pieces, 2, 0);
    return copied == -EFAULT ? 0 : copied;
}

uint64_t peek(const struct thread *thread, uint64_t address, uint64_t size, uint8_t *bytes)
{
    if (address < PAGE_BYTES || !size)
        return 0;
    uint64_t first = min_u64(size, PAGE_BYTES - address % PAGE_BYTES);
    int64_t copied = process_hub()->thread_count > 1 ? copy_by_kernel(thread, address, first, size, bytes) : -EPERM;
    if (copied >= 0)
        return (uint64_t)copied;
    if (!can_peek(address))
        return 0;
    size = size > first && can_peek(address + first) ? size : first;
    __builtin_memcpy(bytes, (const void *)address, size);
    return size;
}
