/* Cuts a slot to a window. The runtime does so for full slots, and the reader for the last. Freestanding. */
#pragma once

#include "base/numbers.h"
#include "recording/memory/memory_format.h"

enum {
    PART_MARKER_SIZE = 4 + 2 * 8,
    WINDOW_GROWTH = 2 * PART_MARKER_SIZE
};

/* Gives the instructions of the segment with this number. */
typedef uint32_t instruction_counter(void *context, uint32_t number);

static inline uint64_t window_end(struct trace_window window)
{
    return window.limit ? window.skip + window.limit : UINT64_MAX;
}

static inline uint32_t entry_instructions(uint32_t word, instruction_counter *count, void *context)
{
    return word >> ENTRY_COUNT_BITS < FIRST_RUN_NUMBER ? 0 : count(context, word >> ENTRY_COUNT_BITS);
}

static inline uint64_t buffer_instructions(struct span slot, instruction_counter *count, void *context)
{
    uint64_t instructions = 0;
    for (uint32_t offset = 0, word; (word = entry_at(slot, offset)); offset += entry_size(word))
        instructions += entry_instructions(word, count, context);
    return instructions;
}

/* The slot starts `seen` instructions into the process, and needs room for WINDOW_GROWTH more bytes. Returns its new
 * size; the caller clears the rest. */
static inline size_t apply_window(uint8_t *slot, size_t size, struct trace_window window, uint64_t seen,
                                  instruction_counter *count, void *context)
{
    for (size_t i = size; i-- > 0;)
        slot[i + WINDOW_GROWTH] = slot[i];
    const struct span entries = {slot + WINDOW_GROWTH, size, 0};
    size_t kept = 0;
    bool has_segments = false;
    for (uint32_t offset = 0, word; seen < window_end(window) && (word = entry_at(entries, offset));
         offset += entry_size(word)) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        uint64_t instructions = entry_instructions(word, count, context);
        const uint64_t part[] = {max_u64(seen, window.skip) - seen, min_u64(instructions, window_end(window) - seen)};
        bool is_inside = part[0] < max_u64(instructions, 1);
        if (is_inside && part[1] - part[0] < instructions) {
            __builtin_memcpy(slot + kept, &(uint32_t){entry_word(MARKER_PART, 2)}, sizeof word);
            __builtin_memcpy(slot + kept + sizeof word, part, sizeof part);
            kept += PART_MARKER_SIZE;
        }
        for (uint32_t i = 0; (is_inside || number == MARKER_CONTEXT || !offset) && i < entry_size(word); i++)
            slot[kept++] = entries.bytes[offset + i];
        has_segments |= is_inside && instructions;
        seen += instructions;
    }
    return has_segments ? kept : 0;
}
