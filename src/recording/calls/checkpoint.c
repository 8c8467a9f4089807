/* Encodes a nesting's state as control words; see the header. */
#include "recording/calls/checkpoint.h"

/* Whether a word ends the run of control words around an event, or around a frame of a checkpoint. */
static bool is_boundary(uint64_t word)
{
    return event_kind_of(word) != EVENT_CONTROL ||
           (control_type_of(word) >= CONTROL_CHECKPOINT && control_type_of(word) <= CONTROL_LAST_TIME);
}

void put_values_of(struct word_list *list, const uint64_t *words, size_t position)
{
    size_t first = position;
    while (first && !is_boundary(words[first - 1]))
        first--;
    for (size_t i = first; i < position; i++)
        if (control_type_of(words[i]) >= CONTROL_FIRST_OF_VALUES)
            put_word(list, words[i]);
}

void put_callers_of(struct word_list *list, const uint64_t *words, size_t count, size_t position)
{
    for (size_t i = position + 1; i < count && !is_boundary(words[i]); i++)
        if (control_type_of(words[i]) == CONTROL_CALLER || control_type_of(words[i]) == CONTROL_CUT)
            put_word(list, words[i]);
}

static void put_frame(struct word_list *list, const struct checkpoint *checkpoint, uint32_t depth, uint64_t *paused)
{
    const struct nested_frame *frame = &checkpoint->nesting->frames[depth];
    bool has_details = checkpoint->words && depth >= checkpoint->first_undecided && frame->note != NO_INDEX;
    if (frame->paused != *paused)
        put_control(list, CONTROL_PAUSED, *paused = frame->paused);
    put_control(list, CONTROL_OPEN_TIME, frame->start);
    put_control(list, CONTROL_OPEN_PLACE, frame->place / sizeof(uint64_t));
    if (has_details)
        put_values_of(list, checkpoint->words, frame->note);
    put_control(list, CONTROL_OPEN_FUNCTION, (uint64_t)frame->flags << EVENT_FUNCTION_BITS | frame->function);
    if (has_details)
        put_callers_of(list, checkpoint->words, checkpoint->word_count, frame->note);
}

uint32_t put_checkpoint(struct word_list *list, const struct checkpoint *checkpoint)
{
    const struct nesting *nesting = checkpoint->nesting;
    uint32_t listed = 0;
    uint32_t depth = 0;
    uint64_t paused = 0;
    list->count = 1;
    for (; depth < nesting->depth; depth++) {
        size_t before = list->count;
        if ((nesting->frames[depth].flags & checkpoint->flags) != checkpoint->flags)
            continue;
        put_frame(list, checkpoint, depth, &paused);
        if (list->count + CHECKPOINT_MIN_WORDS - 1 > list->capacity) {
            list->count = before;
            break;
        }
        listed++;
    }
    list->words[0] = control_word(CONTROL_CHECKPOINT, (uint64_t)nesting->depth - depth + nesting->hidden);
    put_control(list, CONTROL_TICKS, nesting->bases.ticks);
    put_control(list, CONTROL_NANOSECONDS, nesting->bases.nanoseconds);
    put_control(list, CONTROL_CPU_TIME, nesting->bases.cpu_time);
    put_control(list, CONTROL_FRAME_BASE, nesting->bases.frame_base);
    put_control(list, CONTROL_PAUSED, checkpoint->paused);
    put_control(list, CONTROL_LAST_TIME, checkpoint->time);
    return listed;
}

size_t checkpoint_end(const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count && event_kind_of(words[i]) == EVENT_CONTROL; i++)
        if (control_type_of(words[i]) == CONTROL_LAST_TIME)
            return i + 1;
    return 0;
}
