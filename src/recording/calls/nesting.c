/* Works out from each event's place which stack frames it opens and closes; see the header. */
#include "recording/calls/nesting.h"

/* As in report/timeline.c, the distance in bytes between two stack frames decides whether they are on one stack. */
enum {
    NEIGHBOURS = 16 << 10,
    SAME_STACK = 1 << 20,
};

enum {
    SKIM_STRIDE = 8 /* words */
};

/* The flags of a frame that may have no exit of its own. */
#define ENDS_UNSEEN ((uint32_t)(FRAME_IN_TAIL_CALL | FRAME_UNWATCHED | FRAME_IMPORT))

struct follower {
    struct nesting *nesting;
    struct nesting_observer observer;
};

struct event {
    enum event_kind kind;
    uint32_t function;
    uint64_t place;
};

static inline uint64_t identity_of(const struct nesting *nesting, uint32_t function)
{
    return function < nesting->identity_count ? nesting->identities[function] : 0;
}

static inline bool is_import(const struct nesting *nesting, uint32_t function)
{
    return identity_of(nesting, function) & IDENTITY_IMPORT;
}

/* Whether the two identities have the same name, or the same code. */
static bool are_one_function(uint64_t first, uint64_t second)
{
    const uint64_t code = (UINT64_C(1) << IDENTITY_HASH_BITS) - 1;
    const uint64_t name = code << IDENTITY_HASH_BITS;
    return ((first & code) && !((first ^ second) & code)) || ((first & name) && !((first ^ second) & name));
}

static inline void tell(const struct follower *follower, enum nesting_step step)
{
    if (follower->observer.take)
        follower->observer.take(follower->observer.context, follower->nesting, step);
}

static struct left_frame *left_at(struct nesting *nesting, uint64_t place)
{
    return &nesting->left[place * UINT64_C(0x9e3779b97f4a7c15) >> (64 - NESTING_LEFT_BITS)];
}

static inline void open_frame(const struct follower *follower, enum nesting_step step, struct nested_frame frame)
{
    struct nesting *nesting = follower->nesting;
    if (nesting->depth < NESTING_MAX_DEPTH && !nesting->hidden) {
        nesting->frames[nesting->depth++] = frame;
        tell(follower, step);
        return;
    }
    nesting->hidden++;
    if (step == NESTING_CALL)
        tell(follower, NESTING_HIDDEN);
}

static inline void return_from_frame(const struct follower *follower)
{
    tell(follower, NESTING_RETURN);
    follower->nesting->depth--;
}

/* Closes all but the first `kept` frames, which have had no exit. */
static void leave_frames(const struct follower *follower, uint32_t kept)
{
    struct nesting *nesting = follower->nesting;
    while (nesting->depth > kept) {
        const struct nested_frame *frame = innermost_frame(nesting);
        tell(follower, NESTING_LEAVE);
        uint64_t distance = --nesting->depth > kept ? frame[-1].place - frame->place : 0;
        *left_at(nesting, frame->place) = (struct left_frame){
            frame->place, frame->function, frame->flags & ~ENDS_UNSEEN, distance < NEIGHBOURS ? (uint32_t)distance : 0};
    }
}

/* Closes the frames at or below `place`, unless that lies so far above them that it must be on another stack. */
static void close_dead_frames(const struct follower *follower, uint64_t place)
{
    const struct nested_frame *frames = follower->nesting->frames;
    uint32_t kept = follower->nesting->depth;
    while (kept && frames[kept - 1].place <= place)
        kept--;
    if (kept < follower->nesting->depth &&
        (place - frames[kept].place < NEIGHBOURS || (kept && frames[kept - 1].place - place < SAME_STACK)))
        leave_frames(follower, kept);
}

/* If the frame was left earlier, opens it again below the callers that were left with it. Returns whether it is then
 * the innermost one. The way out to the outermost caller turns each distance around, to lead back in. */
static bool reopen(const struct follower *follower, uint64_t place, uint32_t function)
{
    struct nesting *nesting = follower->nesting;
    if (!place || left_at(nesting, place)->place != place || left_at(nesting, place)->function != function)
        return false;
    uint64_t outer = place;
    for (uint32_t inward = 0;; outer += inward) {
        struct left_frame *left = left_at(nesting, outer);
        uint32_t outward = left->distance;
        left->distance = inward;
        inward = outward;
        if (!outward || left_at(nesting, outer + outward)->place != outer + outward)
            break;
    }
    close_dead_frames(follower, outer);
    while (outer >= place && left_at(nesting, outer)->place == outer) {
        const struct left_frame left = *left_at(nesting, outer);
        left_at(nesting, outer)->place = 0;
        open_frame(follower, NESTING_REOPEN,
                   (struct nested_frame){outer, nesting->time, nesting->bases.paused, left.function, left.flags, 0});
        outer -= left.distance;
    }
    return nesting->depth && innermost_frame(nesting)->place == place;
}

/* Makes the event's frame the innermost one. Returns false if it is neither open nor left. */
static bool come_back_to(const struct follower *follower, const struct event *event)
{
    uint32_t depth = follower->nesting->depth;
    while (depth && follower->nesting->frames[depth - 1].place != event->place)
        depth--;
    if (depth)
        leave_frames(follower, depth);
    else if (event->kind != EVENT_RETURN && reopen(follower, event->place, event->function))
        return true;
    else
        close_dead_frames(follower, event->place);
    return depth;
}

/* Counts the event if it is one of a hidden frame, and returns whether it is. */
static bool take_hidden(const struct follower *follower, enum event_kind kind, uint64_t place)
{
    struct nesting *nesting = follower->nesting;
    if (nesting->depth && place >= innermost_frame(nesting)->place) {
        nesting->hidden = 0;
        return false;
    }
    nesting->hidden += kind == EVENT_ENTER;
    nesting->hidden -= kind == EVENT_EXIT || kind == EVENT_RETURN || kind == EVENT_UNWATCHED;
    tell(follower, NESTING_HIDDEN);
    return true;
}

/* Whether the event shows that the frame has returned unseen. */
static bool has_returned(const struct nesting *nesting, const struct nested_frame *frame, const struct event *event)
{
    if (!(frame->flags & (FRAME_IN_TAIL_CALL | FRAME_UNWATCHED)) ||
        (frame->place == event->place && event->kind != EVENT_ENTER && event->function == frame->function))
        return false;
    if (frame->flags & FRAME_UNWATCHED)
        return frame->place != event->place || event->kind == EVENT_ENTER || event->kind == EVENT_EXIT;
    if (event->kind == EVENT_ENTER)
        return event->place - frame->place < NEIGHBOURS;
    return event->kind != EVENT_RESUME && !is_import(nesting, event->function) &&
           event->place - frame->place - 1 < NEIGHBOURS;
}

static void close_returned_frames(const struct follower *follower, const struct event *event)
{
    while (follower->nesting->depth && has_returned(follower->nesting, innermost_frame(follower->nesting), event))
        return_from_frame(follower);
}

/* Closes what an entry shows to have ended. Returns false if the entry is that of the function that an import has led
 * to, which goes on in the import's frame. */
static bool make_way_for_entry(const struct follower *follower, const struct event *event)
{
    struct nested_frame *last = innermost_frame(follower->nesting);
    uint64_t caller = identity_of(follower->nesting, last->function);
    uint64_t entered = identity_of(follower->nesting, event->function);
    bool follows_tail_call = (last->flags & ENDS_UNSEEN) && last->place == event->place;
    bool follows_import = follows_tail_call && (last->flags & FRAME_IMPORT);
    if (follows_import && !(entered & IDENTITY_IMPORT) && are_one_function(caller, entered)) {
        last->flags = last->flags & ~ENDS_UNSEEN;
        return false;
    }
    if (!follows_tail_call || !(entered & IDENTITY_IMPORT) ||
        (follows_import && !((caller ^ entered) >> 2 * IDENTITY_HASH_BITS))) {
        close_returned_frames(follower, event);
        close_dead_frames(follower, event->place);
    }
    return true;
}

/* Closes the innermost frame, and those at the same place whose tail calls led to it. */
static void take_exit(const struct follower *follower, const struct event *event)
{
    struct nesting *nesting = follower->nesting;
    for (bool goes_on = true; goes_on && nesting->depth && innermost_frame(nesting)->place == event->place;) {
        struct nested_frame *frame = innermost_frame(nesting);
        frame->flags &= ~(uint32_t)FRAME_UNWATCHED;
        goes_on = is_import(nesting, frame->function);
        if ((frame->flags & FRAME_IMPORT) && frame->function != event->function && is_import(nesting, event->function))
            leave_frames(follower, nesting->depth - 1);
        else
            return_from_frame(follower);
    }
}

/* Takes any event but an entry. */
static void take_other_event(const struct follower *follower, const struct event *event)
{
    if (event->kind != EVENT_WITHIN)
        close_returned_frames(follower, event);
    if (!come_back_to(follower, event))
        return;
    struct nested_frame *frame = innermost_frame(follower->nesting);
    if (event->kind == EVENT_EXIT || event->kind == EVENT_RETURN)
        take_exit(follower, event);
    else if (event->kind == EVENT_WITHIN)
        tell(follower, NESTING_WITHIN);
    else if (event->kind != EVENT_RESUME)
        frame->flags = (frame->flags & ~(uint32_t)(FRAME_UNWATCHED | FRAME_IN_TAIL_CALL)) |
                       (event->kind == EVENT_UNWATCHED ? FRAME_UNWATCHED : FRAME_IN_TAIL_CALL);
}

/* A pause is measured apart from the events around it, and may seem a little longer than the time between them. */
static inline void advance_time(struct nesting *nesting, uint64_t time)
{
    nesting->time = max_u64(max_u64(nesting->time, time), nesting->own_time + nesting->bases.paused);
    nesting->own_time = nesting->time - nesting->bases.paused;
}

static inline void take_event(const struct follower *follower, uint64_t word)
{
    struct nesting *nesting = follower->nesting;
    const struct event event = {event_kind_of(word), event_function_of(word), place_of_event(&nesting->bases, word)};
    advance_time(nesting, time_of_event(&nesting->bases, word));
    nesting->events++;
    if (nesting->hidden && take_hidden(follower, event.kind, event.place))
        return;
    const struct nested_frame *last = nesting->depth ? innermost_frame(nesting) : NULL;
    if (event.kind == EVENT_ENTER) {
        if (last && (event.place >= last->place || (last->flags & FRAME_UNWATCHED)) &&
            !make_way_for_entry(follower, &event))
            return;
        open_frame(follower, NESTING_CALL,
                   (struct nested_frame){event.place, nesting->time, nesting->bases.paused, event.function,
                                         is_import(nesting, event.function) ? FRAME_IMPORT | FRAME_IN_TAIL_CALL : 0,
                                         0});
    } else if (event.kind == EVENT_EXIT && last && event.place == last->place && !(last->flags & ENDS_UNSEEN) &&
               !is_import(nesting, last->function)) {
        return_from_frame(follower);
    } else {
        take_other_event(follower, &event);
    }
}

/* Opens the frames of the checkpoint that starts at `words[position]`. Its bases are left to the caller. */
static void take_checkpoint(const struct follower *follower, const uint64_t *words, size_t count)
{
    struct nesting *nesting = follower->nesting;
    uint32_t omitted = (uint32_t)words[nesting->position];
    struct nested_frame frame = {0};
    for (; nesting->position < count && nesting->takes_checkpoint; nesting->position++) {
        uint64_t type = control_type_of(words[nesting->position]);
        uint64_t value = control_value_of(words[nesting->position]);
        if (type == CONTROL_PAUSED) {
            frame.paused = value;
        } else if (type == CONTROL_OPEN_TIME) {
            frame.start = value;
        } else if (type == CONTROL_OPEN_PLACE) {
            frame.place = value * sizeof(uint64_t);
        } else if (type == CONTROL_OPEN_FUNCTION) {
            frame.function = (uint32_t)value % (1U << EVENT_FUNCTION_BITS);
            frame.flags = (uint8_t)(value >> EVENT_FUNCTION_BITS);
            open_frame(follower, NESTING_SEED, frame);
        } else if (type == CONTROL_LAST_TIME) {
            nesting->time = value;
            nesting->own_time = value - min_u64(value, frame.paused);
            nesting->takes_checkpoint = false;
        }
    }
    nesting->hidden += omitted;
}

void nesting_follow(struct nesting *nesting, const uint64_t *words, size_t count, struct nesting_observer observer)
{
    const struct follower follower = {nesting, observer};
    nesting->events = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        nesting->position = i;
        if (event_kind_of(word) != EVENT_CONTROL)
            take_event(&follower, word);
        else if (!bases_take(&nesting->bases, word) && nesting->takes_checkpoint &&
                 control_type_of(word) == CONTROL_CHECKPOINT)
            take_checkpoint(&follower, words, count);
    }
}

/* The distance of an event's frame from the base, in words. Loading only those two bytes saves a shift. */
static inline uint16_t frame_above(uint16_t base, const uint64_t *event)
{
    uint16_t frame;
    __builtin_memcpy(&frame, (const uint8_t *)event + EVENT_TIME_BITS / 8, sizeof frame);
    return (uint16_t)(frame - base);
}

/* Whether the words are all below the frame `lowest`, as nearly all are. */
static inline bool are_below(uint16_t lowest, uint16_t base, const uint64_t words[static SKIM_STRIDE])
{
#pragma GCC unroll 8
    for (size_t i = 0; i < SKIM_STRIDE; i++)
        if (frame_above(base, words + i) >= lowest)
            return false;
    return true;
}

/* On one stack, an event ends all frames below its own. So only an event that no later one lies above can leave a frame
 * open. This finds those, going backwards, and lists the ones that matter. Returns how many; `*gone` becomes the
 * distance from the base, in words, below which all frames from before have ended. */
static size_t find_survivors(struct nesting *nesting, const uint64_t *words, size_t first, size_t end, uint32_t *gone)
{
    const uint16_t base = (uint16_t)nesting->bases.frame_base;
    uint32_t lowest = 0;
    size_t count = 0;
    for (size_t i = end; i > first;) {
        while (i > first + SKIM_STRIDE && are_below((uint16_t)lowest, base, words + i - SKIM_STRIDE))
            i -= SKIM_STRIDE;
        uint32_t frame = frame_above(base, words + --i);
        if (frame < lowest)
            continue;
        enum event_kind kind = event_kind_of(words[i]);
        if (kind == EVENT_ENTER || kind == EVENT_TAIL_CALL || kind == EVENT_UNWATCHED)
            nesting->survivors[count++] = (uint16_t)i;
        if (kind >= EVENT_ENTER)
            lowest = frame + (kind == EVENT_EXIT || kind == EVENT_RETURN);
    }
    *gone = lowest;
    return count;
}

/* Skims words among which no base changes once the first event has come. */
static void skim_stretch(struct nesting *nesting, const uint64_t *words, size_t count)
{
    const struct nesting_observer nobody = {0};
    size_t first = 0;
    while (first < count && event_kind_of(words[first++]) == EVENT_CONTROL)
        ; /* the event for which a base has changed may be on another stack */
    size_t last = count;
    while (last > first && event_kind_of(words[--last]) == EVENT_CONTROL)
        ;
    nesting_follow(nesting, words, first, nobody);
    if (nesting->hidden) {
        nesting_follow(nesting, words + first, count - first, nobody);
        return;
    }
    uint32_t gone;
    size_t survivors = find_survivors(nesting, words, first, last, &gone);
    while (nesting->depth &&
           in_range(innermost_frame(nesting)->place / sizeof(uint64_t), nesting->bases.frame_base, gone))
        nesting->depth--;
    while (survivors)
        nesting_follow(nesting, words + nesting->survivors[--survivors], 1, nobody);
    nesting_follow(nesting, words + last, count - last, nobody);
}

void nesting_skim(struct nesting *nesting, const uint64_t *words, size_t count, size_t settled)
{
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < settled && event_kind_of(words[end]) == EVENT_CONTROL)
            end++;
        while (end < settled && control_type_of(words[end]) - CONTROL_TICKS >= CONTROL_CPU_TIME)
            end++;
        end = end < settled ? end : count;
        skim_stretch(nesting, words + start, end - start);
    }
}

void nesting_close_all(struct nesting *nesting, struct nesting_observer observer)
{
    nesting->hidden = 0;
    while (nesting->depth)
        return_from_frame(&(struct follower){nesting, observer});
}
