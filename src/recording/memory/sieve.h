/* Goes through a buffer's entries, and moves those that are to be kept to its front. The window (window.h) and the
 * regions (regions.h) are both applied so. Freestanding. */
#pragma once

#include "recording/memory/memory_format.h"

/* To start, set `bytes` and `size` in a zeroed sieve. */
struct sieve {
    uint8_t *bytes;
    size_t size;
    size_t next; /* the offset of the entry that is looked at */
    size_t kept; /* the bytes of the entries that have been kept */
};

/* The word of the entry that is looked at; zero at the end. */
static inline uint32_t sieve_word(const struct sieve *sieve)
{
    return entry_at((struct span){sieve->bytes, sieve->size, 0}, sieve->next);
}

static inline uint64_t sieve_value(const struct sieve *sieve, size_t index)
{
    uint64_t value;
    __builtin_memcpy(&value, sieve->bytes + sieve->next + sizeof(uint32_t) + index * sizeof value, sizeof value);
    return value;
}

/* Keeps the present entry, which must move. A thread may be killed at any moment, so a word of zero hides what has
 * become stale, and the entry's word is written last. */
static inline void sieve_move(const struct sieve *sieve, uint32_t word)
{
    typedef volatile uint32_t __attribute__((may_alias)) stored_word;
    stored_word *moved = (stored_word *)(sieve->bytes + sieve->kept);
    const stored_word *entry = (const stored_word *)(sieve->bytes + sieve->next);
    size_t words = entry_size(word) / sizeof word;
    moved[0] = 0;
    for (size_t i = 1; i < words; i++)
        moved[i] = entry[i];
    moved[words] = 0;
    moved[0] = word;
}

/* Goes on to the next entry. `word` is that of the present one. */
static inline void sieve_pass(struct sieve *sieve, uint32_t word, bool is_kept)
{
    if (is_kept && sieve->kept != sieve->next)
        sieve_move(sieve, word);
    sieve->kept += is_kept ? entry_size(word) : 0;
    sieve->next += entry_size(word);
}

/* Puts a new entry behind those that have been kept. The buffer may grow by its size. */
static inline void sieve_add(struct sieve *sieve, uint32_t word, const uint64_t *values)
{
    size_t size = entry_size(word);
    if (sieve->kept + size > sieve->next) {
        for (size_t i = sieve->size; i-- > sieve->next;)
            sieve->bytes[i + size] = sieve->bytes[i];
        sieve->size += size;
        sieve->next += size;
    }
    __builtin_memcpy(sieve->bytes + sieve->kept, &word, sizeof word);
    __builtin_memcpy(sieve->bytes + sieve->kept + sizeof word, values, size - sizeof word);
    sieve->kept += size;
    if (sieve->kept != sieve->next)
        __builtin_memset(sieve->bytes + sieve->kept, 0, sizeof word);
}

/* Allocator events count as such markers. */
static inline bool is_allocation_marker(uint32_t number)
{
    return (number >= FIRST_ALLOCATION_MARKER && number < FIRST_RUN_NUMBER) || (number & ALLOCATOR_EVENT_BIT);
}

/* Whether later entries depend on the present one, so that it stays even where the runs around it are left out. */
static inline bool sieve_must_keep(const struct sieve *sieve, uint32_t number)
{
    return number == MARKER_CONTEXT || is_allocation_marker(number) || (number == MARKER_TIME && !sieve->kept);
}
