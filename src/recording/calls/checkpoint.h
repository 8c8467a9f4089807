/* Writes checkpoints (calls_format.h), and other words that draining makes. Freestanding. */
#pragma once

#include "recording/calls/nesting.h"

/* Words in an array of fixed capacity. What does not fit is left out, but counted in `count` all the same. */
struct word_list {
    uint64_t *words;
    size_t count;
    size_t capacity;
};

static inline void put_word(struct word_list *list, uint64_t word)
{
    if (list->count < list->capacity)
        list->words[list->count] = word;
    list->count++;
}

static inline void put_control(struct word_list *list, enum control_type type, uint64_t value)
{
    put_word(list, control_word(type, value));
}

/* Copy the values that stand before the event at `position`, and the native stack behind it. */
void put_values_of(struct word_list *list, const uint64_t *words, size_t position);
void put_callers_of(struct word_list *list, const uint64_t *words, size_t count, size_t position);

struct checkpoint {
    const struct nesting *nesting;
    uint64_t time;
    uint64_t paused; /* the thread's pauses until then */
    uint32_t flags;  /* list only the frames that have all of these */
    /* The frames from `first_undecided` on take along the values and callers of their entries, which their notes find
     * in `words`. With NULL, none do. */
    const uint64_t *words;
    size_t word_count;
    uint32_t first_undecided;
};

enum {
    CHECKPOINT_MIN_WORDS = 7 /* with no frames */
};

/* Adds a checkpoint to an empty list, which has room for CHECKPOINT_MIN_WORDS at least. It omits the innermost frames
 * if they do not fit. Returns how many it lists. */
uint32_t put_checkpoint(struct word_list *list, const struct checkpoint *checkpoint);

/* The number of words up to the end of the checkpoint with which the buffer opens, if it does. */
size_t checkpoint_end(const uint64_t *words, size_t count);
