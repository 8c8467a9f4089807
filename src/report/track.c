/* Filters the steps of one thread. Whether a call is long enough is not known when it opens, so its step is held back
 * until a later step shows that. Nothing within it can be shown sooner, so the steps stay in order. */
#include "report/track.h"

#include "base/numbers.h"

struct error *track_open(const struct call_trace *trace, size_t thread, const struct filter *filter, bool wants_details,
                         struct track *track)
{
    *track = (struct track){trace, *filter, {filter->function}, wants_details && trace->source->describe};
    track->filter.until = filter->until ? filter->until : UINT64_MAX;
    track->filter.depth = filter->depth ? filter->depth : UINT64_MAX;
    if (filter->thread && filter->thread != trace->threads.items[thread].thread.thread)
        return NULL;
    return trace->source->open(trace, thread, filter->from, &track->reader);
}

static void details_deinit(struct call_details *details)
{
    texts_deinit(&details->stack);
    free(details->arguments);
    free(details->result);
}

struct error *track_close(struct track *track)
{
    struct filter_counts *counts = &track->trace->tree->filtered;
    counts->seen += track->counts.seen;
    counts->kept += track->counts.kept;
    counts->is_from_steps = true;
    vector_for_each (frame, &track->frames)
        details_deinit(&frame->details);
    details_deinit(&track->closed);
    vector_deinit(&track->frames);
    function_matcher_deinit(&track->matcher);
    return track->reader ? track->trace->source->close(track->reader) : NULL;
}

/* Takes in a step that opens a stack frame, if the pattern and the depth admit it. */
static void push_frame(struct track *track, const struct timeline_step *step)
{
    size_t count = track->frames.count;
    track->counts.seen += step->kind == STEP_CALL && step->time >= track->filter.from;
    if (count ? step->depth != track->first_depth + count || count >= track->filter.depth
              : track->filter.function && !function_matches(&track->matcher, track->trace->tree, step->function))
        return;
    track->first_depth = count ? track->first_depth : step->depth;
    vector_reserve(&track->frames, count + 1);
    struct track_frame *frame = &track->frames.items[track->frames.count++];
    step_copy(&frame->opening, step);
    frame->details = (struct call_details){0};
    if (track->wants_details && step->kind == STEP_CALL && step->time >= track->filter.from)
        track->trace->source->describe(track->reader, step, &frame->details);
}

/* Whether the outermost stack frame that is held back is now known to be kept. */
static bool can_show_frame(const struct track *track)
{
    return track->shown < track->frames.count && track->ahead.time >= track->filter.from &&
           time_between(&track->frames.items[track->shown].opening, &track->ahead) >= track->filter.min_time;
}

static const struct track_step *show_frame(struct track *track)
{
    struct track_frame *frame = &track->frames.items[track->shown];
    bool is_clipped = frame->opening.time < track->filter.from;
    if (is_clipped)
        frame->opening = (struct timeline_step){STEP_CALL, frame->opening.function, .time = track->filter.from,
                                                .paused = track->paused_before};
    frame->opening.depth = (uint32_t)track->shown++;
    track->counts.seen += is_clipped;
    track->counts.kept += frame->opening.kind == STEP_CALL;
    step_copy(&track->current.step, &frame->opening);
    track->current.details = &frame->details;
    track->current.is_clipped = is_clipped;
    return &track->current;
}

/* Closes the innermost stack frame, which was shown: by the step ahead, or at the window's end if that lies beyond. */
static const struct track_step *close_frame(struct track *track)
{
    struct track_frame *frame = &track->frames.items[--track->frames.count];
    bool is_clipped = track->ahead.time >= track->filter.until;
    struct timeline_step step = {is_clipped ? STEP_UNFINISHED : track->ahead.kind, frame->opening.function,
                                 (uint32_t)--track->shown, min_u64(track->ahead.time, track->filter.until),
                                 .paused = is_clipped ? track->paused_at_end : track->ahead.paused};
    step.duration = time_between(&frame->opening, &step);
    if (track->wants_details) {
        details_deinit(&track->closed);
        track->closed = frame->details;
        if (step.kind == STEP_RETURN)
            track->trace->source->describe(track->reader, &track->ahead, &track->closed);
    }
    track->current = (struct track_step){step, &track->closed, is_clipped};
    return &track->current;
}

static bool closes_innermost(const struct track *track, const struct timeline_step *step)
{
    return !step_opens(step) && track->frames.count && step->depth == track->first_depth + track->frames.count - 1;
}

/* Reads the source's next step. Returns false at its end. */
static bool read_ahead(struct track *track)
{
    const struct timeline_step *step = &track->ahead;
    const struct timeline_step last = {.time = step->time, .paused = step->paused};
    if (!track->reader || !track->trace->source->next(track->reader, &track->ahead))
        return false;
    if (last.time < track->filter.from && step->time >= track->filter.from)
        track->paused_before = paused_until(&last, step, track->filter.from);
    if (step->time >= track->filter.until && last.time < track->filter.until)
        track->paused_at_end = paused_until(&last, step, track->filter.until);
    if (step_opens(step) && step->time < track->filter.until)
        push_frame(track, step);
    return track->has_ahead = true;
}

/* Past the window, the source is read on only while stack frames are held back, which is `min_time` at most. */
const struct track_step *track_next(struct track *track)
{
    if (track->repeats_current) {
        track->repeats_current = false;
        return &track->current;
    }
    while (track->has_ahead || read_ahead(track)) {
        if (can_show_frame(track))
            return show_frame(track);
        bool is_innermost_shown = track->shown == track->frames.count;
        if (track->ahead.time >= track->filter.until && is_innermost_shown)
            return track->shown ? close_frame(track) : NULL;
        track->has_ahead = false;
        if (!closes_innermost(track, &track->ahead))
            continue;
        if (is_innermost_shown)
            return close_frame(track);
        track->frames.count--;
        if (track->wants_details)
            details_deinit(&track->frames.items[track->frames.count].details);
        track->has_ahead = true; /* so that a track that waited only for this frame ends now */
    }
    return NULL;
}

const struct track_step *track_join(struct track *track)
{
    struct track_step *joined = &track->joined;
    *joined = track->current;
    const struct track_step *next = track_next(track);
    bool is_closed = next && !step_opens(&next->step);
    joined->details = is_closed ? next->details : &track->frames.items[joined->step.depth].details;
    joined->is_whole = is_closed && next->step.kind == STEP_RETURN;
    joined->step.duration = joined->is_whole ? next->step.duration : 0;
    track->repeats_current = next && !joined->is_whole;
    return joined;
}

static void add_steps(struct call_tree *tree, struct track *track, const struct tree_thread *thread)
{
    const struct track_step *next = track_next(track);
    if (!next && filter_is_set(track->trace->filter))
        return;
    uint32_t node = call_tree_root(tree, *thread);
    uint64_t first = next ? next->step.time : 0;
    struct timeline_step last = {0};
    for (; next; step_copy(&last, &next->step), next = track_next(track)) {
        const struct timeline_step *step = &next->step;
        struct tree_node *running = &tree->nodes.items[node];
        running->self += running->parent == NO_INDEX ? 0 : time_between(&last, step);
        if (step_opens(step)) {
            node = call_tree_child(tree, node, step->function);
            tree->nodes.items[node].calls += step->kind == STEP_CALL;
        } else {
            latencies_add(&running->latencies, step->duration, 1);
            if (step->kind == STEP_UNSEEN_END)
                tree->functions.items[step->function].has_unseen_end = true;
            node = running->parent;
        }
    }
    if (track->reader && track->trace->source->note_cpu_time)
        track->trace->source->note_cpu_time(track->reader, vector_last(&tree->threads));
    if (last.time)
        time_span_widen(&tree->span, first, last.time);
}

struct error *call_tree_add_track(const struct call_trace *trace, size_t thread)
{
    struct track track;
    struct error *error = track_open(trace, thread, trace->filter, false, &track);
    if (!error)
        add_steps(trace->tree, &track, &trace->threads.items[thread].thread);
    return error_first(error, track_close(&track));
}

struct error *call_tree_add_trace(const struct call_trace *trace)
{
    for (size_t i = 0; i < trace->threads.count; i++)
        TRY(call_tree_add_track(trace, i));
    return NULL;
}
