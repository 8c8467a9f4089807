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
    vector_push(&timeline->steps,
                (struct timeline_step){kind, frame.function, (uint32_t)timeline->frames.count, frame.start, 0});
    vector_push(&timeline->frames, frame);
}

/* Closes all but the first `kept` frames. */
static void close_frames(struct timeline *timeline, size_t kept, enum step_kind kind, uint64_t time)
{
    while (timeline->frames.count > kept) {
        const struct open_frame *frame = &timeline->frames.items[--timeline->frames.count];
        uint64_t distance = timeline->frames.count > kept ? frame[-1].place - frame->place : 0;
        vector_push(&timeline->steps, (struct timeline_step){kind, frame->function, (uint32_t)timeline->frames.count,
                                                             time, time - frame->start});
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
        vector_push(&chain, (struct open_frame){place, event->time, (uint32_t)(left >> 32) - 1});
        *map_at(&timeline->left, place) = 0;
    }
    if (chain.count)
        close_dead_frames(timeline, vector_last(&chain)->place, event->time);
    while (chain.count)
        open_frame(timeline, STEP_REOPEN, chain.items[--chain.count]);
    vector_deinit(&chain);
    return true;
}

/* Turns an event into steps. An event may be in a stack frame that is neither open nor left, since it was entered
 * before the recording began or before a fork. That only closes the stack frames below it. */
static void take_event(struct timeline *timeline, const struct call_event *event)
{
    if (event->kind == EVENT_ENTER) {
        close_dead_frames(timeline, event->frame, event->time);
        open_frame(timeline, STEP_CALL, (struct open_frame){event->frame, event->time, event->function});
        return;
    }
    size_t depth = timeline->frames.count;
    while (depth && timeline->frames.items[depth - 1].place != event->frame)
        depth--;
    if (depth) {
        close_frames(timeline, depth, STEP_LEAVE, event->time);
    } else if (!reopen(timeline, event)) {
        close_dead_frames(timeline, event->frame, event->time);
        return;
    }
    if (event->kind == EVENT_EXIT)
        close_frames(timeline, timeline->frames.count - 1, STEP_RETURN, event->time);
}

const struct timeline_step *timeline_next(struct timeline *timeline)
{
    while (timeline->next_step == timeline->steps.count) {
        struct call_event event;
        timeline->next_step = timeline->steps.count = 0;
        if (event_reader_next(&timeline->reader, &event))
            take_event(timeline, &event);
        else if (timeline->frames.count)
            close_frames(timeline, 0, STEP_UNFINISHED, timeline->reader.last_time);
        else
            return NULL;
    }
    return &timeline->steps.items[timeline->next_step++];
}
