/* Asks the kernel whether this process can read an address. Freestanding. */
#pragma once

#include "base/numbers.h"

#include <asm/unistd.h>
#include <linux/errno.h>

/* Tests the page of `address` without the risk of a fault. It passes the page to rt_sigprocmask with an invalid
 * operation. The kernel reads the mask first, so it answers EFAULT for an unreadable page and EINVAL for a readable
 * one, and changes nothing. */
static inline bool page_is_readable(uint64_t address)
{
    int64_t result = __NR_rt_sigprocmask;
    register uint64_t mask_size __asm__("r10") = 8;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(INT64_C(-1)), "S"(address / PAGE_BYTES * PAGE_BYTES + 8), "d"(0), "r"(mask_size)
                     : "rcx", "r11", "memory");
    return result == -EINVAL;
}
