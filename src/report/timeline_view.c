/* Prints the indented timeline. Each thread's timeline is a *lane*, and a heap merges the lanes by time. */
#include "report/timeline_view.h"

#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "report/names.h"
#include "report/table.h"
#include "report/timeline.h"

#include <inttypes.h>

enum {
    MAX_INDENT = 200
};

/* One thread. Its timeline is open only from its first step to its last, since a process may map only so many files. */
struct lane {
    const struct traced_thread_file *thread;
    uint64_t time; /* of its next step */
    struct timeline timeline;
    const struct timeline_step *step; /* NULL while it is closed */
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

static void print_stack(const struct trace_names *names, const struct event_reader *reader)
{
    text_vector lines = {0};
    trace_describe_stack(names, reader, &lines);
    vector_for_each (line, &lines) {
        char *shown = printable(*line);
        printf(" <- %s", shown);
        free(shown);
    }
    texts_deinit(&lines);
}

static void print_step(const struct trace_names *names, const struct lane *lane)
{
    static const char *const remarks[] = {[STEP_CALL] = "",
                                          [STEP_REOPEN] = " (resumed)",
                                          [STEP_RETURN] = "",
                                          [STEP_LEAVE] = " (left)",
                                          [STEP_UNFINISHED] = " (unfinished)"};
    const struct timeline_step *step = lane->step;
    uint32_t rank = lane->timeline.reader.process->header.rank;
    char label[32];
    snprintf(label, sizeof label, rank == NO_RANK ? "%" PRIu32 : "%" PRIu32 "/r%" PRIu32,
             lane->timeline.thread->header.thread, rank);
    char *name = printable(trace_function_name(names, step->function));
    printf("%4" PRIu64 ".%09" PRIu64 " %10s %11s  %*s%s%s%s%s", step->time / NANOSECONDS, step->time % NANOSECONDS,
           label, step_opens(step) ? "" : duration_text(step->duration).letters,
           (int)min_u64(2 * (uint64_t)step->depth, MAX_INDENT), "", step_opens(step) ? "" : "} ", name,
           step_opens(step) ? " {" : "", remarks[step->kind]);
    if (step->kind == STEP_CALL)
        print_stack(names, &lane->timeline.reader);
    putchar('\n');
    free(name);
}

static struct error *advance_lane(struct lane *lane)
{
    lane->step = timeline_next(&lane->timeline);
    lane->time = lane->step ? lane->step->time : 0;
    return lane->step ? NULL : timeline_close(&lane->timeline);
}

static struct error *open_lane(const struct calls_recording *recording, struct lane *lane)
{
    struct error *error = timeline_open(recording, lane->thread, &lane->timeline);
    return error ? error_first(error, timeline_close(&lane->timeline)) : advance_lane(lane);
}

static struct error *close_lane(struct lane *lane)
{
    bool is_open = lane->step;
    lane->step = NULL;
    return is_open ? timeline_close(&lane->timeline) : NULL;
}

static struct error *print_steps(const struct trace_names *names, struct merger *merger, uint64_t skip, uint64_t limit)
{
    for (size_t i = merger->count / 2; i-- > 0;)
        sift_down(merger, i);
    for (uint64_t number = 0; merger->count && (number < skip || number - skip < limit) && !ferror(stdout); number++) {
        struct lane *lane = merger->lanes[0];
        if (!lane->step)
            TRY(open_lane(names->recording, lane));
        if (lane->step && number >= skip)
            print_step(names, lane);
        if (lane->step)
            TRY(advance_lane(lane));
        if (!lane->step)
            merger->lanes[0] = merger->lanes[--merger->count];
        sift_down(merger, 0);
    }
    return NULL;
}

struct error *print_timeline(const struct trace_names *names, uint64_t skip, uint64_t limit)
{
    const struct calls_recording *recording = names->recording;
    struct lane *lanes = allocate(recording->threads.count, sizeof *lanes);
    struct merger merger = {allocate(recording->threads.count, sizeof *merger.lanes), 0};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < recording->threads.count; i++) {
        lanes[i].thread = &recording->threads.items[i];
        error = open_lane(recording, &lanes[i]);
        if (lanes[i].step)
            merger.lanes[merger.count++] = &lanes[i];
        error = error_first(error, close_lane(&lanes[i]));
    }
    if (!error)
        error = print_steps(names, &merger, skip, limit);
    for (size_t i = 0; i < recording->threads.count; i++)
        error = error_first(error, close_lane(&lanes[i]));
    free(merger.lanes);
    free(lanes);
    return error;
}
