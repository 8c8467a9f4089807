/* Lends threads large pieces of anonymous memory. The hub lists them all, so that Graft can unmap them when it
 * detaches. The list only grows, and so needs no lock. */
#include "hub.h"

#include "base/numbers.h"

#include <linux/mman.h>

static struct hub_mapping **first_mapping(void)
{
    return (struct hub_mapping **)((char *)process_hub() + HUB_FIRST_MAPPING);
}

struct hub_mapping *claim_hub_mapping(uint64_t size)
{
    size = align_up(size, PAGE_BYTES);
    struct hub_mapping *mapping = __atomic_load_n(first_mapping(), __ATOMIC_ACQUIRE);
    for (; mapping; mapping = (struct hub_mapping *)mapping->next)
        if (mapping->size == size && __atomic_exchange_n(&mapping->is_free, false, __ATOMIC_ACQUIRE))
            return mapping;
    mapping = map_memory(size);
    if (!mapping)
        return NULL;
    SYSTEM_CALL(__NR_madvise, mapping, size, MADV_DONTFORK);
    SYSTEM_CALL(__NR_madvise, mapping, size, MADV_NOHUGEPAGE); /* little of it is touched */
    mapping->size = size;
    while (!__atomic_compare_exchange_n((uint64_t *)first_mapping(), &mapping->next, (uint64_t)mapping, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        ;
    return mapping;
}

void release_hub_mapping(struct hub_mapping *mapping)
{
    __builtin_memset(mapping + 1, 0, PAGE_BYTES - sizeof *mapping);
    if (SYSTEM_CALL(__NR_madvise, (char *)mapping + PAGE_BYTES, mapping->size - PAGE_BYTES, MADV_DONTNEED) == 0)
        __atomic_store_n(&mapping->is_free, true, __ATOMIC_RELEASE);
}
