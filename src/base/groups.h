/* Disjoint sets (union-find) of the numbers below a count. The sets are an array that gives each number's parent. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Each number starts in a group of its own. The caller frees the result. */
static inline uint32_t *groups_create(size_t count)
{
    uint32_t *parents = allocate(count, sizeof *parents);
    for (uint32_t member = 0; member < count; member++)
        parents[member] = member;
    return parents;
}

/* The number that stands for the member's whole group. It shortens paths as it goes, and so writes to the array. */
static inline uint32_t groups_root(uint32_t *parents, uint32_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

/* Merges the groups of two members. Returns false if they were in one group already. */
static inline bool groups_join(uint32_t *parents, uint32_t one, uint32_t other)
{
    uint32_t from = groups_root(parents, one);
    uint32_t to = groups_root(parents, other);
    parents[from] = to;
    return from != to;
}
