/* Small functions and constants for integer arithmetic. Freestanding. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* An index that refers to nothing. */
#define NO_INDEX UINT32_MAX

enum {
    PAGE_BYTES = 4096
};

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The sign of a - b, for sorting. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

/* Whether start <= value < start + size, with no overflow. */
static inline bool in_range(uint64_t value, uint64_t start, uint64_t size)
{
    return value >= start && value - start < size;
}

static inline bool fits_i8(int64_t value)
{
    return value >= INT8_MIN && value <= INT8_MAX;
}

static inline bool fits_i32(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

/* One step of SplitMix64: a seeded random sequence that is the same everywhere. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}
