/* Keeps a thread's open stack frames, and works out from each event's place which of them have ended. */
#include "report/timeline.h"

#include "base/numbers.h"

/* A thread may switch between stacks, and nothing says where one ends and another starts. So the distance in bytes
 * between two stack frames decides. */
enum {
    NEIGHBOURS = 16 << 10, /* frames this close are on one stack */
    SAME_STACK = 1 << 20,  /* with untraced frames between, they may be this far apart */
};

struct error *timeline_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                            struct timeline *timeline)
{
    *timeline = (struct timeline){.thread = thread};
    return event_reader_open(recording, thread, &timeline->reader);
}

struct error *timeline_close(struct timeline *timeline)
{
    event_reader_close(&timeline->reader);
    vector_deinit(&timeline->frames);
    vector_deinit(&timeline->steps);
    map_deinit(&timeline->left);
    return timeline->reader.is_damaged ? error_about(timeline->thread->path, recording_file_is_damaged()) : NULL;
}

static void open_frame(struct timeline *timeline, enum step_kind kind, struct open_frame frame)
{
    vector_push(&timeline->steps, (struct timeline_step){kind, frame.function, (uint32_t)timeline->frames.count,
                                                         frame.start, 0, frame.paused});
    vector_push(&timeline->frames, frame);
}

/* Where the real start of the stream is gone, its open stack frames count only from where it now starts. */
void timeline_start(struct timeline *timeline, uint64_t from)
{
    struct event_reader *reader = &timeline->reader;
    event_reader_seek(reader, from);
    timeline->paused = reader->bases.paused;
    bool is_before = reader->last_time < from;
    vector_for_each (open, &reader->open_frames) {
        enum frame_end end = open->flags & FRAME_IN_TAIL_CALL ? END_BY_CALLER : END_BY_OWN_PROBE;
        open_frame(timeline, is_before ? STEP_CALL : STEP_REOPEN,
                   (struct open_frame){open->place, is_before ? open->start : reader->last_time, open->function,
                                       (uint8_t)(open->flags & FRAME_UNWATCHED ? END_BY_NEXT_EVENT : end),
                                       open->flags & FRAME_IMPORT, is_before ? open->paused : timeline->paused});
    }
}

/* Closes all but the first `kept` frames. */
static void close_frames(struct timeline *timeline, size_t kept, enum step_kind kind, uint64_t time)
{
    while (timeline->frames.count > kept) {
        const struct open_frame *frame = &timeline->frames.items[--timeline->frames.count];
        uint64_t distance = timeline->frames.count > kept ? frame[-1].place - frame->place : 0;
        uint64_t pause = min_u64(timeline->paused - frame->paused, time - frame->start);
        vector_push(&timeline->steps, (struct timeline_step){kind, frame->function, (uint32_t)timeline->frames.count,
                                                             time, time - frame->start - pause, timeline->paused});
        if (kind == STEP_LEAVE)
            *map_at(&timeline->left, frame->place) =
                (frame->function + UINT64_C(1)) << 32 | (distance < NEIGHBOURS ? distance : 0);
    }
}

/* Closes the stack frames at or below `place`, since a new one there shows that they are gone. They stay open if it
 * lies so far above them that it must be on another stack, as a signal handler's may be. */
static void close_dead_frames(struct timeline *timeline, uint64_t place, uint64_t time)
{
    const struct open_frame *frames = timeline->frames.items;
    size_t kept = timeline->frames.count;
    while (kept && frames[kept - 1].place <= place)
        kept--;
    if (kept < timeline->frames.count &&
        (place - frames[kept].place < NEIGHBOURS || (kept && frames[kept - 1].place - place < SAME_STACK)))
        close_frames(timeline, kept, STEP_LEAVE, time);
}

/* If the event's stack frame was left earlier, opens it again below the callers that were left with it. Returns whether
 * it did. */
static bool reopen(struct timeline *timeline, const struct call_event *event)
{
    VECTOR(struct open_frame) chain = {0};
    uint64_t left = 0;
    if (!map_find(&timeline->left, event->frame, &left) || left >> 32 != event->function + UINT64_C(1))
        return false;
    for (uint64_t place = event->frame; map_find(&timeline->left, place, &left) && left; place += (uint32_t)left) {
        vector_push(&chain,
                    (struct open_frame){place, event->time, (uint32_t)(left >> 32) - 1, .paused = event->paused});
        *map_at(&timeline->left, place) = 0;
    }
    if (chain.count)
        close_dead_frames(timeline, vector_last(&chain)->place, event->time);
    while (chain.count)
        open_frame(timeline, STEP_REOPEN, chain.items[--chain.count]);
    vector_deinit(&chain);
    return true;
}

static struct open_frame *innermost_frame(const struct timeline *timeline)
{
    return timeline->frames.count ? vector_last(&timeline->frames) : NULL;
}

static const struct traced_function *function_of(const struct timeline *timeline, uint32_t function)
{
    return &timeline->reader.recording->functions.items[function];
}

/* Whether the event shows that the stack frame has returned unseen. Where the event stands for an abrupt return, as
 * from setjmp or to a landing pad, the stack frame was left instead. */
static bool has_returned(const struct timeline *timeline, const struct open_frame *frame,
                         const struct call_event *event)
{
    if (frame->place == event->frame && event->kind != EVENT_ENTER && event->function == frame->function)
        return false;
    if (frame->end != END_BY_CALLER)
        return frame->end == END_BY_NEXT_EVENT &&
               (frame->place != event->frame || event->kind == EVENT_ENTER || event->kind == EVENT_EXIT);
    if (event->kind == EVENT_ENTER)
        return event->frame - frame->place < NEIGHBOURS;
    return event->kind != EVENT_RESUME && !function_of(timeline, event->function)->is_import &&
           event->frame - frame->place - 1 < NEIGHBOURS;
}

static void close_returned_frames(struct timeline *timeline, const struct call_event *event)
{
    while (timeline->frames.count && has_returned(timeline, innermost_frame(timeline), event))
        close_frames(timeline, timeline->frames.count - 1,
                     innermost_frame(timeline)->end == END_BY_NEXT_EVENT ? STEP_UNSEEN_END : STEP_RETURN, event->time);
}

/* An entry at the place of a stack frame that waits for its return may be that of its callee. A traced function that an
 * import leads to goes on in the import's stack frame, so that the call counts once. */
static void take_entry(struct timeline *timeline, const struct call_event *event)
{
    const struct traced_function *entered = function_of(timeline, event->function);
    struct open_frame *last = innermost_frame(timeline);
    bool follows_tail_call = last && last->end != END_BY_OWN_PROBE && last->place == event->frame;
    if (follows_tail_call && last->is_import &&
        import_leads_to(timeline->reader.recording, last->function, event->function)) {
        last->end = END_BY_OWN_PROBE;
        last->is_import = false;
        return;
    }
    if (!follows_tail_call || !entered->is_import ||
        (last->is_import && function_of(timeline, last->function)->module == entered->module)) {
        close_returned_frames(timeline, event);
        close_dead_frames(timeline, event->frame, event->time);
    }
    open_frame(timeline, STEP_CALL,
               (struct open_frame){event->frame, event->time, event->function,
                                   entered->is_import ? END_BY_CALLER : END_BY_OWN_PROBE, entered->is_import,
                                   event->paused});
}

/* Closes the innermost stack frame, and those at the same place whose tail calls led to it. The exit of one import
 * does not show that another has returned: setjmp exits again at the place of longjmp. */
static void take_exit(struct timeline *timeline, const struct call_event *event)
{
    for (const struct open_frame *frame; (frame = innermost_frame(timeline)) && frame->place == event->frame;) {
        bool was_left =
            frame->is_import && frame->function != event->function && function_of(timeline, event->function)->is_import;
        bool may_share_place = function_of(timeline, frame->function)->is_import;
        close_frames(timeline, timeline->frames.count - 1, was_left ? STEP_LEAVE : STEP_RETURN, event->time);
        if (!may_share_place)
            break;
    }
}

/* Closes what is open when the stream ends. A stack frame whose return no probe could have seen is taken to have
 * returned. */
static void take_end(struct timeline *timeline)
{
    uint64_t time = timeline->reader.last_time;
    while (timeline->frames.count && innermost_frame(timeline)->end == END_BY_NEXT_EVENT)
        close_frames(timeline, timeline->frames.count - 1, STEP_UNSEEN_END, time);
    close_frames(timeline, 0, STEP_UNFINISHED, time);
}

/* Turns an event into steps. An event may be in a stack frame that is neither open nor left, since it was entered
 * before the recording began or before a fork. That only closes the stack frames below it. */
static void take_event(struct timeline *timeline, const struct call_event *event)
{
    timeline->paused = event->paused;
    if (event->kind == EVENT_ENTER) {
        take_entry(timeline, event);
        return;
    }
    close_returned_frames(timeline, event);
    size_t depth = timeline->frames.count;
    while (depth && timeline->frames.items[depth - 1].place != event->frame)
        depth--;
    if (depth) {
        close_frames(timeline, depth, STEP_LEAVE, event->time);
    } else if (event->kind == EVENT_RETURN || !reopen(timeline, event)) {
        close_dead_frames(timeline, event->frame, event->time);
        return;
    }
    if (event->kind == EVENT_EXIT || event->kind == EVENT_RETURN)
        take_exit(timeline, event);
    else if (event->kind != EVENT_RESUME)
        innermost_frame(timeline)->end = event->kind == EVENT_TAIL_CALL ? END_BY_CALLER : END_BY_NEXT_EVENT;
}

const struct timeline_step *timeline_next(struct timeline *timeline)
{
    while (timeline->next_step == timeline->steps.count) {
        struct call_event event;
        timeline->next_step = timeline->steps.count = 0;
        if (event_reader_next(&timeline->reader, &event))
            take_event(timeline, &event);
        else if (timeline->frames.count)
            take_end(timeline);
        else
            return NULL;
    }
    return &timeline->steps.items[timeline->next_step++];
}

/* Whether the step closes a call of the function whose values the reader has. An import shares its stack frame with
 * the traced function that it leads to. */
static bool closes_own_call(const struct timeline *timeline, const struct timeline_step *step)
{
    uint32_t function = timeline->reader.values.function;
    return step->kind == STEP_RETURN &&
           (step->function == function || (function_of(timeline, step->function)->is_import &&
                                           import_leads_to(timeline->reader.recording, step->function, function)));
}

/* An event may also close inner stack frames whose end it only implies, and they come first. */
const value_words *timeline_values(const struct timeline *timeline)
{
    const struct value_reader *values = &timeline->reader.values;
    const struct timeline_step *step = &timeline->steps.items[timeline->next_step - 1];
    if (!values->has_values)
        return NULL;
    if (values->tag >> EVENT_FUNCTION_BITS == EVENT_ENTER)
        return step->kind == STEP_CALL ? &values->taken : NULL;
    for (const struct timeline_step *later = step + 1; later <= vector_last(&timeline->steps); later++)
        if (closes_own_call(timeline, later))
            return NULL;
    return closes_own_call(timeline, step) ? &values->taken : NULL;
}
