/* Finds the slowest calls in one pass over the trace, keeping only where they are. Then it goes back to each, by a
 * window that starts with it, to print its subtree. */
#include "report/slowest.h"

#include "base/numbers.h"
#include "report/json.h"
#include "report/names.h"
#include "report/step_printer.h"
#include "report/table.h"

#include <inttypes.h>

struct slow_call {
    uint64_t key; /* ~duration, so that the longest sorts first */
    uint64_t start;
    size_t thread;
    uint32_t function;
    uint32_t depth; /* below all its callers */
};

struct search {
    const struct call_trace *trace;
    uint64_t wanted;
    struct function_matcher matcher;
    VECTOR(struct slow_call) calls; /* up to twice as many as are wanted, so that they are seldom sorted */
    uint64_t shortest;              /* a shorter call is not among the slowest */
};

static void keep_slowest(struct search *search)
{
    vector_sort_by_key(&search->calls);
    if (!search->calls.count || search->calls.count < search->wanted)
        return;
    search->calls.count = search->wanted;
    search->shortest = ~vector_last(&search->calls)->key + 1;
}

/* As longer calls are found, the track is told to leave out more, which saves most of its work. */
static void search_track(struct search *search, size_t thread, struct track *track)
{
    address_vector starts = {0};
    for (const struct track_step *next; (next = track_next(track));) {
        const struct timeline_step *step = &next->step;
        if (step_opens(step)) {
            starts.count = step->depth;
            vector_push(&starts, step->time);
        } else if (step->duration >= search->shortest && step->depth < starts.count &&
                   function_matches(&search->matcher, search->trace->tree, step->function)) {
            vector_push(&search->calls, (struct slow_call){~step->duration, starts.items[step->depth], thread,
                                                           step->function, track->first_depth + step->depth});
            if (search->calls.count / 2 >= search->wanted)
                keep_slowest(search);
        }
        track->filter.min_time = max_u64(track->filter.min_time, search->shortest);
    }
    vector_deinit(&starts);
}

static struct error *find_slowest(struct search *search)
{
    struct filter filter = *search->trace->filter;
    filter.depth = 0;
    for (size_t i = 0; i < search->trace->threads.count; i++) {
        struct track track;
        struct error *error = track_open(search->trace, i, &filter, false, &track);
        if (!error)
            search_track(search, i, &track);
        TRY(error_first(error, track_close(&track)));
    }
    keep_slowest(search);
    return NULL;
}

/* Reads up to the step that opens the call, and notes its callers, the outermost first. */
static const struct track_step *go_to_call(struct track *track, const struct slow_call *call, index_vector *callers)
{
    const struct track_step *next;
    while ((next = track_next(track)) && next->step.time <= call->start) {
        const struct timeline_step *step = &next->step;
        callers->count = min_u64(callers->count, step->depth);
        if (!step_opens(step))
            continue;
        if (step->time == call->start && step->depth == call->depth && step->function == call->function)
            return next;
        vector_push(callers, step->function);
    }
    return NULL;
}

static void print_heading(const struct call_trace *trace, const struct slow_call *call, size_t rank,
                          const index_vector *callers)
{
    printf("%s#%zu: %s", rank ? "\n" : "", rank + 1, duration_text(~call->key).letters);
    for (size_t i = callers->count; i-- > 0;) {
        char *name = printable(trace_name(trace, callers->items[i]));
        printf("%s %s", i + 1 == callers->count ? ", called from" : " <-", name);
        free(name);
    }
    putchar('\n');
}

static void begin_json(const struct call_trace *trace, const struct slow_call *call, size_t rank,
                       const index_vector *callers)
{
    json_t *names = json_array();
    for (size_t i = callers->count; i-- > 0;)
        json_array_append_new(names, json_text(trace_name(trace, callers->items[i])));
    json_t *object = call_json(trace, call->thread, call->function);
    json_object_update_new(object, json_pack("{so so so}", "start_ns", json_count(call->start), "duration_ns",
                                             json_count(~call->key), "callers", names));
    fputs(rank ? ",\n" : "\n", stdout);
    json_begin_list(object, "records");
}

/* Prints from the step `next`, which opens the call, to the one that closes it. */
static void print_subtree(struct step_printer *printer, struct track *track, const struct slow_call *call,
                          const struct track_step *next)
{
    for (; next && step_printer_has_room(printer); next = track_next(track)) {
        struct track_step shown = *step_to_print(printer, track, next);
        shown.step.depth -= call->depth;
        print_step(printer, call->thread, &shown);
        if ((shown.is_whole || !step_opens(&shown.step)) && !shown.step.depth)
            return;
    }
}

static struct error *print_call(const struct call_trace *trace, const struct view_options *options,
                                const struct slow_call *call, size_t rank)
{
    struct filter filter = *trace->filter;
    filter.function = NULL; /* so that the callers are seen */
    filter.from = call->start;
    filter.depth = trace->filter->depth ? call->depth + trace->filter->depth : 0;
    struct track track;
    struct error *error = track_open(trace, call->thread, &filter, true, &track);
    if (!error) {
        index_vector callers = {0};
        const struct track_step *first = go_to_call(&track, call, &callers);
        (options->as_json ? begin_json : print_heading)(trace, call, rank, &callers);
        print_subtree(&(struct step_printer){trace, options}, &track, call, first);
        if (options->as_json)
            json_end_list();
        vector_deinit(&callers);
    }
    return error_first(error, track_close(&track));
}

struct error *print_slowest(const struct call_trace *trace, const struct view_options *options)
{
    struct search search = {trace, options->slowest, {trace->filter->function}};
    struct error *error = find_slowest(&search);
    for (size_t i = 0; !error && i < search.calls.count && !ferror(stdout); i++)
        error = print_call(trace, options, &search.calls.items[i], i);
    trace->tree->filtered.kept = search.calls.count;
    function_matcher_deinit(&search.matcher);
    vector_deinit(&search.calls);
    return error;
}
