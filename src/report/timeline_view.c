/* Prints the indented timeline. Each thread's track is a *lane*, and a heap merges the lanes by time. */
#include "report/timeline_view.h"

#include "base/memory.h"
#include "recording/folder.h"
#include "report/json.h"
#include "report/slowest.h"
#include "report/step_printer.h"

/* One thread. Its track is open only from its first step to its last, since a process may map only so many files. */
struct lane {
    size_t thread;
    uint64_t time; /* of its next step */
    struct track track;
    const struct track_step *step; /* NULL while it is closed */
};

/* A heap of the lanes that have a step, the earliest on top. */
struct merger {
    struct lane **lanes;
    size_t count;
};

static bool is_earlier(const struct lane *a, const struct lane *b)
{
    return a->time != b->time ? a->time < b->time : a < b;
}

static void sift_down(struct merger *merger, size_t index)
{
    for (size_t child; (child = 2 * index + 1) < merger->count; index = child) {
        child += child + 1 < merger->count && is_earlier(merger->lanes[child + 1], merger->lanes[child]);
        struct lane *lane = merger->lanes[index];
        if (!is_earlier(merger->lanes[child], lane))
            return;
        merger->lanes[index] = merger->lanes[child];
        merger->lanes[child] = lane;
    }
}

static struct error *advance_lane(struct lane *lane)
{
    lane->step = track_next(&lane->track);
    lane->time = lane->step ? lane->step->step.time : 0;
    return lane->step ? NULL : track_close(&lane->track);
}

static struct error *open_lane(const struct call_trace *trace, bool wants_details, struct lane *lane)
{
    struct error *error = track_open(trace, lane->thread, trace->filter, wants_details, &lane->track);
    return error ? error_first(error, track_close(&lane->track)) : advance_lane(lane);
}

static struct error *close_lane(struct lane *lane)
{
    bool is_open = lane->step;
    lane->step = NULL;
    return is_open ? track_close(&lane->track) : NULL;
}

/* Looks ahead for the time of a lane's first step, and adds the lane to the heap if it has one. */
static struct error *add_lane(const struct call_trace *trace, struct lane *lane, struct merger *merger)
{
    TRY(open_lane(trace, false, lane));
    if (!lane->step)
        return NULL;
    merger->lanes[merger->count++] = lane;
    lane->track.counts = (struct filter_counts){0}; /* since these steps will be read again */
    return close_lane(lane);
}

static struct error *print_steps(struct step_printer *printer, struct merger *merger)
{
    for (size_t i = merger->count / 2; i-- > 0;)
        sift_down(merger, i);
    while (merger->count && step_printer_has_room(printer)) {
        struct lane *lane = merger->lanes[0];
        if (!lane->step)
            TRY(open_lane(printer->trace, true, lane));
        if (lane->step) {
            print_step(printer, lane->thread, step_to_print(printer, &lane->track, lane->step));
            TRY(advance_lane(lane));
        }
        if (!lane->step)
            merger->lanes[0] = merger->lanes[--merger->count];
        sift_down(merger, 0);
    }
    return NULL;
}

static struct error *print_lanes(const struct call_trace *trace, const struct view_options *options)
{
    struct lane *lanes = allocate(trace->threads.count, sizeof *lanes);
    struct merger merger = {allocate(trace->threads.count, sizeof *merger.lanes), 0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < trace->threads.count; i++) {
        lanes[i].thread = i;
        error = add_lane(trace, &lanes[i], &merger);
    }
    if (!error)
        error = print_steps(&(struct step_printer){trace, options}, &merger);
    for (size_t i = 0; i < trace->threads.count; i++)
        error = error_first(error, close_lane(&lanes[i]));
    free(merger.lanes);
    free(lanes);
    return error;
}

struct error *print_timeline(const struct call_trace *trace, const struct view_options *options)
{
    if (options->as_json)
        json_begin_list(
            json_pack("{ss so}", "kind", recording_kind_name(trace->tree->kind), "lost", json_count(trace->tree->lost)),
            options->slowest ? "slowest" : "records");
    TRY((options->slowest ? print_slowest : print_lanes)(trace, options));
    if (options->as_json)
        json_end_list();
    return NULL;
}
