#include "report/timeline.h"

#include "base/numbers.h"

/* Nothing says where one stack ends and another starts, so distances decide. */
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

/* A new frame shows that those at or below its place are gone; unless it lies far above them, on a stack of its own,
 * as a signal handler's may. */
static void make_way(struct timeline *timeline, uint64_t place, uint64_t time)
{
    const struct open_frame *frames = timeline->frames.items;
    size_t kept = timeline->frames.count;
    while (kept && frames[kept - 1].place <= place)
        kept--;
    if (kept < timeline->frames.count &&
        (place - frames[kept].place < NEIGHBOURS || (kept && frames[kept - 1].place - place < SAME_STACK)))
        close_frames(timeline, kept, STEP_LEAVE, time);
}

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
        make_way(timeline, vector_last(&chain)->place, event->time);
    while (chain.count)
        open_frame(timeline, STEP_REOPEN, chain.items[--chain.count]);
    vector_deinit(&chain);
    return true;
}

/* A frame that was entered before the recording began, or before a fork, is neither open nor left. */
static void take_event(struct timeline *timeline, const struct call_event *event)
{
    if (event->kind == EVENT_ENTER) {
        make_way(timeline, event->frame, event->time);
        open_frame(timeline, STEP_CALL, (struct open_frame){event->frame, event->time, event->function});
        return;
    }
    size_t depth = timeline->frames.count;
    while (depth && timeline->frames.items[depth - 1].place != event->frame)
        depth--;
    if (depth) {
        close_frames(timeline, depth, STEP_LEAVE, event->time);
    } else if (!reopen(timeline, event)) {
        make_way(timeline, event->frame, event->time);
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
