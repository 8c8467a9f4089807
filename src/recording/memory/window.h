/* Cuts a buffer's entries down to the window: the range of a process's instructions that the user wants to keep. The
 * runtime does so for each full buffer, and the reader for a thread's last one. Freestanding. */
#pragma once

#include "base/numbers.h"
#include "recording/memory/sieve.h"

enum {
    CUT_MARKER_SIZE = 4 + 2 * 8,
    WINDOW_GROWTH = 2 * CUT_MARKER_SIZE /* the most that cutting can add: a marker at each end of the window */
};

/* Returns how many instructions the run with this number has. */
typedef uint32_t instruction_counter(void *context, uint32_t number);

static inline uint64_t window_end(struct trace_window window)
{
    return window.limit ? window.skip + window.limit : UINT64_MAX;
}

static inline uint32_t entry_instructions(uint32_t word, instruction_counter *count, void *context)
{
    return word >> ENTRY_COUNT_BITS < FIRST_RUN_NUMBER ? 0 : count(context, word >> ENTRY_COUNT_BITS);
}

static inline uint64_t buffer_instructions(struct span buffer, instruction_counter *count, void *context)
{
    uint64_t instructions = 0;
    for (uint32_t offset = 0, word; (word = entry_at(buffer, offset)); offset += entry_size(word))
        instructions += entry_instructions(word, count, context);
    return instructions;
}

/* Cuts the `size` bytes of entries in `buffer`, in place. The process ran `seen` instructions before them. A run that
 * straddles an end of the window gets a MARKER_CUT_RUN before it.
 *
 * The buffer needs room for WINDOW_GROWTH more bytes. Returns the new size, which is zero if no run or allocation is
 * left; the caller clears the bytes behind it. */
static inline size_t apply_window(uint8_t *buffer, size_t size, struct trace_window window, uint64_t seen,
                                  instruction_counter *count, void *context)
{
    struct sieve sieve = {buffer, size};
    bool is_needed = false;
    for (uint32_t word; seen < window_end(window) && (word = sieve_word(&sieve));) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        uint64_t instructions = entry_instructions(word, count, context);
        const uint64_t kept_range[] = {max_u64(seen, window.skip) - seen,
                                       min_u64(instructions, window_end(window) - seen)};
        bool is_inside = kept_range[0] < max_u64(instructions, 1);
        if (is_inside && kept_range[1] - kept_range[0] < instructions)
            sieve_add(&sieve, entry_word(MARKER_CUT_RUN, 2), kept_range);
        sieve_pass(&sieve, word, is_inside || (!instructions && sieve_must_keep(&sieve, number)));
        is_needed |= (is_inside && instructions) || is_allocation_marker(number);
        seen += instructions;
    }
    return is_needed ? sieve.kept : 0;
}
