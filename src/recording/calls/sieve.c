/* Decides which calls to keep, and encodes their events; see the header. A frame's note is the position of its entry in
 * the buffer, or NO_INDEX. */
#include "recording/calls/sieve.h"

struct sifting {
    struct sieve *sieve;
    struct nesting *nesting;
    const uint64_t *words;
    size_t count;
    struct word_list output;
    struct stream_bases bases; /* of the output */
    bool has_bases;
};

static void put_bases_for(struct sifting *sifting, uint64_t frame, uint64_t time, uint64_t paused)
{
    struct stream_bases *bases = &sifting->bases;
    if (!sifting->has_bases || !in_range(time, bases->ticks, 1 << EVENT_TIME_BITS)) {
        bases->ticks = time;
        put_control(&sifting->output, CONTROL_TICKS, time);
        put_control(&sifting->output, CONTROL_NANOSECONDS, time);
        put_control(&sifting->output, CONTROL_CPU_TIME, sifting->nesting->bases.cpu_time);
    }
    if (!sifting->has_bases || !in_range(frame, bases->frame_base, 1 << EVENT_FRAME_BITS))
        put_control(&sifting->output, CONTROL_FRAME_BASE, bases->frame_base = frame_base_for(frame));
    if (paused != bases->paused || (!sifting->has_bases && sifting->nesting->bases.paused))
        put_control(&sifting->output, CONTROL_PAUSED, bases->paused = paused);
    sifting->has_bases = true;
}

/* Passes on an event at the frame's place and start. It gets the values and callers that the frame's note finds. */
static void put_event(struct sifting *sifting, enum event_kind kind, const struct nested_frame *at)
{
    uint64_t frame = at->place / sizeof(uint64_t);
    uint64_t time = max_u64(at->start, 1); /* a base of zero would not give the length of a tick */
    put_bases_for(sifting, frame, time, at->paused);
    if (at->note != NO_INDEX)
        put_values_of(&sifting->output, sifting->words, at->note);
    sifting->sieve->lost += sifting->output.count >= sifting->output.capacity;
    put_word(&sifting->output, event_word(kind, at->function, frame, time + sifting->nesting->bases.start_ticks));
    if (at->note != NO_INDEX)
        put_callers_of(&sifting->output, sifting->words, sifting->count, at->note);
}

/* Passes on an event at the present time. */
static void put_event_now(struct sifting *sifting, enum event_kind kind, uint64_t place, uint32_t function,
                          uint32_t position)
{
    const struct nesting *nesting = sifting->nesting;
    put_event(sifting, kind,
              &(struct nested_frame){place, nesting->time, nesting->bases.paused, function, 0, position});
}

static bool is_undecided(const struct nested_frame *frame)
{
    return (frame->flags & (FRAME_WANTED | FRAME_KEPT)) == FRAME_WANTED;
}

/* The undecided frames are the innermost ones. */
static uint32_t first_undecided(const struct nesting *nesting)
{
    uint32_t depth = nesting->depth;
    while (depth && is_undecided(&nesting->frames[depth - 1]))
        depth--;
    return depth;
}

/* Passes on the openings of the undecided frames, from the outermost, as long as they have reached this age. */
static void keep_frames(struct sifting *sifting, uint64_t age)
{
    struct nesting *nesting = sifting->nesting;
    for (uint32_t depth = first_undecided(nesting);
         depth < nesting->depth && age_of_frame(nesting, &nesting->frames[depth]) >= age; depth++) {
        struct nested_frame *frame = &nesting->frames[depth];
        if (depth && frame[-1].place == frame->place && (frame[-1].flags & FRAME_KEPT)) /* or the entry would end it */
            put_event(
                sifting, frame[-1].flags & FRAME_UNWATCHED ? EVENT_UNWATCHED : EVENT_TAIL_CALL,
                &(struct nested_frame){frame->place, frame->start, frame->paused, frame[-1].function, 0, NO_INDEX});
        put_event(sifting, frame->flags & FRAME_KEPT_BEFORE ? EVENT_RESUME : EVENT_ENTER, frame);
        if ((frame->flags & FRAME_COUNTED) && sifting->sieve->left_out.too_short)
            sifting->sieve->left_out.too_short--;
        frame->flags = (frame->flags | FRAME_KEPT) & ~(uint32_t)FRAME_COUNTED;
    }
}

static bool wants_callees(const struct sifting *sifting, uint32_t depth)
{
    return !sifting->sieve->options.has_within || (depth && (sifting->nesting->frames[depth - 1].flags & FRAME_WANTED));
}

static void count_as_left_out(struct sieve *sieve, struct nested_frame *frame)
{
    if (!(frame->flags & (FRAME_COUNTED | FRAME_KEPT_BEFORE)))
        ++*(frame->flags & FRAME_WANTED ? &sieve->left_out.too_short : &sieve->left_out.outside);
    frame->flags |= frame->flags & FRAME_KEPT_BEFORE ? 0 : FRAME_COUNTED;
}

/* Passes on that the innermost frame has returned unseen, if the events can say so. Returns whether it did. An import
 * shares its place with the function whose tail call led to it, and the event that ends that one then ends both. */
static bool put_unseen_end(struct sifting *sifting, const struct nested_frame *frame)
{
    bool shares_place = sifting->nesting->depth > 1 && frame[-1].place == frame->place;
    if (!(frame->flags & FRAME_UNWATCHED) || (shares_place && (~frame[-1].flags & (FRAME_UNWATCHED | FRAME_KEPT))))
        return false;
    put_event_now(sifting, EVENT_UNWATCHED, frame->place, frame->function, NO_INDEX);
    if (!shares_place)
        put_event_now(sifting, EVENT_RESUME, frame->place + sizeof(uint64_t), frame->function, NO_INDEX);
    return true;
}

/* The event that shows a frame to have been left may be one that is not kept. So an EVENT_RESUME just above the frame
 * stands for it. */
static void close_frame(struct sifting *sifting, bool has_returned)
{
    struct nesting *nesting = sifting->nesting;
    struct nested_frame *frame = innermost_frame(nesting);
    if (is_undecided(frame) && age_of_frame(nesting, frame) >= sifting->sieve->options.min_time)
        keep_frames(sifting, 0);
    if (!(frame->flags & FRAME_KEPT)) {
        count_as_left_out(sifting->sieve, frame);
        return;
    }
    uint64_t word = sifting->words[nesting->position];
    if (!has_returned)
        put_event_now(sifting, EVENT_RESUME, frame->place + sizeof(uint64_t), frame->function, NO_INDEX);
    else if (event_kind_of(word) == EVENT_EXIT && place_of_event(&nesting->bases, word) == frame->place)
        put_event_now(sifting, EVENT_EXIT, frame->place, event_function_of(word), nesting->position);
    else if (!put_unseen_end(sifting, frame))
        put_event_now(sifting, EVENT_EXIT, frame->place, frame->function, NO_INDEX);
    frame->flags = (frame->flags | FRAME_KEPT_BEFORE) & ~(uint32_t)FRAME_KEPT;
}

/* Nothing is known of a hidden frame's age, so its events are all passed on. */
static void take_hidden(struct sifting *sifting)
{
    const struct nesting *nesting = sifting->nesting;
    uint64_t word = sifting->words[nesting->position];
    if (!wants_callees(sifting, nesting->depth)) {
        sifting->sieve->left_out.outside += event_kind_of(word) == EVENT_ENTER;
    } else if (event_kind_of(word) >= EVENT_ENTER) {
        keep_frames(sifting, 0);
        put_event_now(sifting, event_kind_of(word), place_of_event(&nesting->bases, word), event_function_of(word),
                      nesting->position);
    }
}

static void take_step(void *context, struct nesting *nesting, enum nesting_step step)
{
    struct sifting *sifting = context;
    if (step == NESTING_HIDDEN) {
        take_hidden(sifting);
    } else if (step == NESTING_RETURN || step == NESTING_LEAVE) {
        close_frame(sifting, step == NESTING_RETURN);
    } else if (step == NESTING_WITHIN) {
        innermost_frame(nesting)->flags |= FRAME_WANTED;
    } else {
        innermost_frame(nesting)->note = step == NESTING_REOPEN ? NO_INDEX : nesting->position;
        innermost_frame(nesting)->flags |= wants_callees(sifting, nesting->depth - 1) ? FRAME_WANTED : 0;
    }
}

/* A checkpoint of the frames that are kept. It lies before the entries of the undecided ones, which may follow it. */
static struct checkpoint kept_frames(const struct nesting *nesting)
{
    uint32_t first = first_undecided(nesting);
    if (first < nesting->depth)
        return (struct checkpoint){nesting, nesting->frames[first].start, nesting->frames[first].paused, FRAME_KEPT};
    return (struct checkpoint){nesting, nesting->time, nesting->bases.paused, FRAME_KEPT};
}

uint64_t sieve_decided_time(const struct nesting *nesting)
{
    const struct checkpoint next = kept_frames(nesting);
    return next.time - min_u64(next.time, next.paused);
}

static void start_output(struct sifting *sifting)
{
    struct nesting *nesting = sifting->nesting;
    if (nesting->takes_checkpoint)
        nesting_follow(nesting, sifting->words, checkpoint_end(sifting->words, sifting->count),
                       (struct nesting_observer){take_step, sifting});
    const struct checkpoint checkpoint = kept_frames(nesting);
    sifting->output = (struct word_list){sifting->sieve->output, 0, SIEVE_CHECKPOINT_WORDS};
    put_checkpoint(&sifting->output, &checkpoint);
    sifting->output.capacity = SIEVE_OUTPUT_WORDS;
    sifting->sieve->checkpoint_count = sifting->output.count;
    sifting->sieve->lost = 0;
}

static void sift(struct sifting *sifting)
{
    start_output(sifting);
    nesting_follow(sifting->nesting, sifting->words, sifting->count, (struct nesting_observer){take_step, sifting});
    keep_frames(sifting, sifting->sieve->options.min_time);
}

void sieve_take_last(struct sieve *sieve, struct nesting *nesting, const uint64_t *words, size_t count)
{
    struct sifting sifting = {sieve, nesting, words, count};
    sift(&sifting);
    while (nesting->depth && !(innermost_frame(nesting)->flags & FRAME_KEPT))
        count_as_left_out(sieve, &nesting->frames[--nesting->depth]);
    if (nesting->depth && !nesting->hidden) { /* so that the open calls last until the thread's last event */
        const struct nested_frame *last = innermost_frame(nesting);
        put_event_now(&sifting, last->flags & FRAME_UNWATCHED ? EVENT_UNWATCHED : EVENT_RESUME, last->place,
                      last->function, NO_INDEX);
    }
    for (; nesting->depth; nesting->depth--)
        if (!(innermost_frame(nesting)->flags & FRAME_KEPT))
            count_as_left_out(sieve, innermost_frame(nesting));
    nesting->hidden = 0;
    sieve->count = min_u64(sifting.output.count, SIEVE_OUTPUT_WORDS);
}

/* Where the words of the last event begin: at its values, or else at itself. An EVENT_WITHIN belongs to the entry
 * before it. Gives `count` if that is more than `most` words from the end. */
static size_t start_of_last_event(const uint64_t *words, size_t count, size_t most)
{
    size_t start = count;
    while (start && event_kind_of(words[--start]) < EVENT_ENTER)
        ;
    for (size_t i = start; i && event_kind_of(words[i - 1]) == EVENT_CONTROL; i--)
        start = control_type_of(words[i - 1]) >= CONTROL_FIRST_OF_VALUES ? i - 1 : start;
    return count - start <= most && start >= checkpoint_end(words, count) ? start : count;
}

/* Makes the notes of the undecided frames find their details in the next buffer, which opens with `start`. */
static void renew_notes(struct nesting *nesting, const struct word_list *start)
{
    uint32_t depth = 0;
    for (uint32_t i = 0; i < start->count; i++)
        if (control_type_of(start->words[i]) == CONTROL_OPEN_FUNCTION)
            nesting->frames[depth++].note = i;
    while (depth < nesting->depth)
        nesting->frames[depth++].note = NO_INDEX;
}

void sieve_take(struct sieve *sieve, struct nesting *nesting, const uint64_t *words, size_t count,
                struct word_list *start)
{
    struct sifting sifting = {sieve, nesting, words, start_of_last_event(words, count, start->capacity / 2)};
    sift(&sifting);
    struct word_list checkpoint = {start->words, 0, start->capacity - (count - sifting.count)};
    if (put_checkpoint(&checkpoint, &(struct checkpoint){nesting, nesting->time, nesting->bases.paused, 0, words,
                                                         sifting.count, first_undecided(nesting)}) < nesting->depth) {
        keep_frames(&sifting, 0); /* they have no room to wait in */
        put_checkpoint(&checkpoint, &(struct checkpoint){nesting, nesting->time, nesting->bases.paused});
    }
    renew_notes(nesting, &checkpoint);
    start->count = checkpoint.count;
    for (size_t i = sifting.count; i < count; i++)
        put_word(start, words[i]);
    sieve->count = min_u64(sifting.output.count, SIEVE_OUTPUT_WORDS);
}
