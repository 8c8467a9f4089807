/* Cuts a buffer's entries down to the *regions*: the calls of the functions that --within names. Freestanding.
 *
 * Probes log everywhere, and further ones log the stack pointer (rewrite/probes/regions.h). A region starts at the
 * entry of such a function, and lasts until the stack has been unwound past its return address. So recursion, tail
 * calls, exceptions and longjmp need no handling of their own. The runtime applies this to each buffer that it hands
 * on, and the reader to a thread's last one. A thread may be killed between the two, so the markers that start and end
 * a region are kept, and cutting twice does no harm. */
#pragma once

#include "base/numbers.h"
#include "recording/memory/sieve.h"

static inline bool is_on_signal_stack(const struct region_state *state, uint64_t stack_pointer)
{
    return in_range(stack_pointer, state->signal_stack, state->signal_stack_size);
}

/* Whether the region's stack frame is gone, now that the stack pointer is here. An alternate signal stack counts as
 * deeper than the thread's own, wherever it lies. */
static inline bool has_left_region(struct region_state *state, uint64_t stack_pointer)
{
    bool is_in_handler = is_on_signal_stack(state, stack_pointer);
    bool began_in_handler = is_on_signal_stack(state, state->frame);
    if (!is_in_handler)
        state->signal_stack_size = 0;
    return state->frame && (is_in_handler == began_in_handler ? stack_pointer > state->frame : began_in_handler);
}

/* Passes a marker that gives the stack pointer. Returns whether a region starts or ends there. */
static inline bool follow_stack(struct sieve *sieve, uint32_t word, struct region_state *state)
{
    uint32_t number = word >> ENTRY_COUNT_BITS;
    uint64_t stack_pointer = sieve_value(sieve, 0);
    bool has_left = has_left_region(state, stack_pointer + (number == MARKER_RETURN ? sizeof(uint64_t) : 0));
    bool starts = number == MARKER_WITHIN && (has_left || !state->frame);
    sieve_pass(sieve, word, starts);
    if (has_left && !starts)
        sieve_add(sieve, entry_word(MARKER_GAP, 0), &stack_pointer);
    if (has_left || starts)
        state->frame = starts ? stack_pointer : 0;
    return has_left || starts;
}

/* Cuts the `size` bytes of entries in `buffer`, in place, and brings `state` up to their end. Of the time markers
 * between two regions only the last is kept. Returns the new size, which is zero if nothing of use is left; the caller
 * clears the bytes behind it. */
static inline size_t apply_regions(uint8_t *buffer, size_t size, struct region_state *state)
{
    struct sieve sieve = {buffer, size};
    bool is_needed = state->frame;
    size_t time_end = SIZE_MAX; /* behind the last time marker that was kept */
    for (uint32_t word; (word = sieve_word(&sieve));) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        if (number >= FIRST_RUN_NUMBER && !is_allocation_marker(number)) {
            sieve_pass(&sieve, word, state->frame);
        } else if (number >= MARKER_WITHIN && number <= MARKER_RETURN) {
            is_needed |= follow_stack(&sieve, word, state);
        } else if (word == entry_word(MARKER_TIME, 2) && !state->frame) {
            sieve.kept -= sieve.kept == time_end ? entry_size(word) : 0;
            sieve_pass(&sieve, word, true);
            time_end = sieve.kept;
        } else {
            if (word == entry_word(MARKER_SIGNAL, 2)) {
                state->signal_stack = sieve_value(&sieve, 0);
                state->signal_stack_size = sieve_value(&sieve, 1);
            }
            is_needed |= is_allocation_marker(number);
            sieve_pass(&sieve, word, state->frame || sieve_must_keep(&sieve, number));
            state->frame = number == MARKER_GAP ? 0 : state->frame;
        }
    }
    return is_needed ? sieve.kept : 0;
}
