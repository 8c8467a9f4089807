/* Reads one thread after another, and adds up the figures of the current slice only. */
#include "report/page/slices.h"

#include "base/numbers.h"
#include "report/sample_tree.h"
#include "report/track.h"
#include "report/tree_rows.h"

enum {
    MAX_SLICES = 1000,
    MIN_SLICES = 20,
    SLICES_OF_ALL_THREADS = 20000, /* many threads get fewer slices, which leaves cells for their deeper stacks */
    DEPTH_BITS = 12,
};

struct node_tally {
    struct stack_figures figures;
    uint32_t depth; /* zero at a root */
    bool is_touched;
};

struct slicer {
    const struct call_trace *trace;
    struct slices *slices;
    uint64_t slice;                    /* the current one */
    VECTOR(struct node_tally) tallies; /* by node */
    index_vector touched;              /* the nodes with figures in the current slice, each after its parent */
    index_vector path;                 /* for short use */
    struct function_matcher matcher;
};

/* Leaves at most `limit` pieces. Those of one rank stay or go together. */
static void keep_heaviest(struct heaviest_pieces *pieces, size_t limit)
{
    vector_sort_by_key(&pieces->kept);
    if (pieces->kept.count <= limit)
        return;
    pieces->lowest_rank = pieces->kept.items[pieces->kept.count - limit - 1].rank + 1;
    size_t lighter = vector_lower_bound(&pieces->kept, pieces->lowest_rank);
    pieces->heaviest_left_out = pieces->kept.items[lighter - 1].figures.total;
    pieces->left_out += lighter;
    pieces->kept.count -= lighter;
    for (size_t i = 0; i < pieces->kept.count; i++)
        pieces->kept.items[i] = pieces->kept.items[lighter + i];
}

/* Of two pieces with one weight, the outer ranks higher. */
static uint64_t rank_of(uint64_t weight, uint32_t depth)
{
    const uint64_t deepest = (1 << DEPTH_BITS) - 1;
    return min_u64(weight, INT64_MAX >> DEPTH_BITS) << DEPTH_BITS | (deepest - min_u64(depth, deepest));
}

static void offer(struct heaviest_pieces *pieces, struct piece piece, size_t limit)
{
    if (piece.rank < pieces->lowest_rank) {
        pieces->left_out++;
        return;
    }
    vector_push(&pieces->kept, piece);
    if (pieces->kept.count >= 2 * limit)
        keep_heaviest(pieces, limit);
}

/* Chooses a round length: 1, 2 or 5 times a power of ten, with room for two samples. */
static struct slices plan_slices(const struct call_tree *whole, struct time_span span)
{
    uint64_t first = min_u64(span.first, span.last);
    uint64_t threads = whole->total * weight_unit(whole) / (span.last - first + 1); /* at a time, on average */
    uint64_t most = min_u64(MAX_SLICES, max_u64(MIN_SLICES, SLICES_OF_ALL_THREADS / max_u64(threads, 1)));
    uint64_t shortest = min_u64(2 * whole->period, span.last - first);
    uint64_t length = 1;
    for (unsigned i = 0; span.last / length - first / length >= most || length < shortest; i++)
        length = i % 3 == 1 ? length / 2 * 5 : length * 2;
    return (struct slices){first / length * length, length, span.last / length - first / length + 1};
}

/* A recording that is still being written may have outgrown its span. */
static uint64_t slice_at(const struct slices *slices, uint64_t time)
{
    return min_u64((time - min_u64(time, slices->start)) / slices->length, slices->count - 1);
}

static uint64_t end_of_slice(const struct slices *slices, uint64_t slice)
{
    return slice + 1 < slices->count ? slices->start + (slice + 1) * slices->length : UINT64_MAX;
}

static uint32_t parent_of(const struct slicer *slicer, uint32_t node)
{
    return slicer->trace->tree->nodes.items[node].parent;
}

static void touch_with_callers(struct slicer *slicer, uint32_t node)
{
    while (slicer->tallies.count <= node) {
        uint32_t parent = parent_of(slicer, (uint32_t)slicer->tallies.count);
        uint32_t depth = parent < slicer->tallies.count ? slicer->tallies.items[parent].depth + 1 : 0;
        vector_push(&slicer->tallies, (struct node_tally){.depth = depth});
    }
    slicer->path.count = 0;
    for (; node != NO_INDEX && !slicer->tallies.items[node].is_touched; node = parent_of(slicer, node)) {
        slicer->tallies.items[node].is_touched = true;
        vector_push(&slicer->path, node);
    }
    while (slicer->path.count)
        vector_push(&slicer->touched, slicer->path.items[--slicer->path.count]);
}

/* The node's figures in the current slice. */
static struct stack_figures *figures_of(struct slicer *slicer, uint32_t node)
{
    if (node >= slicer->tallies.count || !slicer->tallies.items[node].is_touched)
        touch_with_callers(slicer, node);
    return &slicer->tallies.items[node].figures;
}

/* Makes cells of the current slice's figures, and moves to another slice. */
static void change_slice(struct slicer *slicer, uint64_t slice)
{
    while (slicer->touched.count) {
        uint32_t node = slicer->touched.items[--slicer->touched.count];
        struct node_tally *tally = &slicer->tallies.items[node];
        tally->figures.total += tally->figures.self;
        if (tally->depth) {
            slicer->tallies.items[parent_of(slicer, node)].figures.total += tally->figures.total;
            offer(&slicer->slices->cells,
                  (struct piece){rank_of(tally->figures.total, tally->depth), slicer->slice, node, tally->figures},
                  MAX_CELLS);
        }
        *tally = (struct node_tally){.depth = tally->depth};
    }
    slicer->slice = slice;
}

/* Gives `node` the time between two steps. */
static void add_time(struct slicer *slicer, uint32_t node, const struct timeline_step *last,
                     const struct timeline_step *step)
{
    if (parent_of(slicer, node) == NO_INDEX) {
        if (slice_at(slicer->slices, step->time) != slicer->slice)
            change_slice(slicer, slice_at(slicer->slices, step->time));
        return;
    }
    uint64_t time = time_between(last, step);
    uint64_t given = 0;
    for (uint64_t end; (end = end_of_slice(slicer->slices, slicer->slice)) <= step->time && end != UINT64_MAX;) {
        uint64_t due = end - last->time - (paused_until(last, step, end) - last->paused);
        figures_of(slicer, node)->self += due - given;
        given = due;
        change_slice(slicer, slicer->slice + 1);
        for (uint32_t open = node; open != NO_INDEX; open = parent_of(slicer, open))
            figures_of(slicer, open)->was_open = true;
    }
    figures_of(slicer, node)->self += time - given;
}

static void add_bar(struct slicer *slicer, uint32_t node, uint64_t start, const struct timeline_step *closing)
{
    uint64_t length = closing->time - start;
    uint64_t offset = start - min_u64(start, slicer->slices->start);
    if (closing->depth < MAX_BAR_DEPTH)
        offer(&slicer->slices->bars,
              (struct piece){rank_of(length, closing->depth), offset, node, {length}, length - closing->duration},
              MAX_BARS);
}

/* Adds a thread's bars; and its cells, unless the steps are made of samples. */
static struct error *add_steps(struct slicer *slicer, size_t thread, uint32_t node)
{
    struct call_tree *tree = slicer->trace->tree;
    bool has_calls = tree->kind == RECORDING_CALLS;
    address_vector starts = {0}; /* of the open stack frames */
    struct timeline_step last = {0};
    struct track track;
    struct error *error = track_open(slicer->trace, thread, slicer->trace->filter, false, &track);
    for (const struct track_step *next; !error && (next = track_next(&track)); step_copy(&last, &next->step)) {
        if (has_calls)
            add_time(slicer, node, &last, &next->step);
        if (step_opens(&next->step)) {
            node = call_tree_child(tree, node, next->step.function);
            vector_push(&starts, next->step.time);
            if (has_calls)
                figures_of(slicer, node)->calls += next->step.kind == STEP_CALL;
        } else if (starts.count) {
            add_bar(slicer, node, starts.items[--starts.count], &next->step);
            node = parent_of(slicer, node);
        }
    }
    change_slice(slicer, 0);
    vector_deinit(&starts);
    return error_first(error, track_close(&track));
}

static struct error *finish(struct slicer *slicer, struct error *error)
{
    keep_heaviest(&slicer->slices->cells, MAX_CELLS);
    keep_heaviest(&slicer->slices->bars, MAX_BARS);
    vector_deinit(&slicer->tallies);
    vector_deinit(&slicer->touched);
    vector_deinit(&slicer->path);
    function_matcher_deinit(&slicer->matcher);
    return error;
}

struct error *slice_calls(const struct call_trace *trace, const struct call_tree *whole, struct slices *slices)
{
    struct slicer slicer = {trace, slices};
    struct error *error = NULL;
    *slices = plan_slices(whole, whole->span);
    for (size_t i = 0; !error && i < trace->threads.count; i++)
        error = add_steps(&slicer, i, call_tree_root(trace->tree, trace->threads.items[i].thread));
    return finish(&slicer, error);
}

/* The node below `root` for what the filter leaves of a sampled stack; `root` itself if that is nothing. */
static uint32_t filtered_stack(struct slicer *slicer, uint32_t root, uint32_t node, enum sample_state state)
{
    struct call_tree *tree = slicer->trace->tree;
    uint64_t depth = slicer->trace->filter->depth;
    uint64_t level = 0;
    slicer->path.count = 0;
    for (node = call_tree_state_node(tree, node, state); parent_of(slicer, node) != NO_INDEX;
         node = parent_of(slicer, node))
        vector_push(&slicer->path, tree->nodes.items[node].function);
    for (node = root; slicer->path.count;) {
        uint32_t function = slicer->path.items[--slicer->path.count];
        level += level || function_matches(&slicer->matcher, tree, function);
        if (level && (!depth || level <= depth || tree->functions.items[function].state != SAMPLE_RUNNING))
            node = call_tree_child(tree, node, function);
    }
    return node;
}

/* Counts each sample in the slice in which it begins, as a window does. Steps would not give the same figures, since
 * they bridge the gaps between samples. */
static void add_moments(struct slicer *slicer, const struct sampled_track *track, uint32_t root)
{
    const struct filter *filter = slicer->trace->filter;
    uint64_t period = track->set->period;
    vector_for_each (moment, &track->moments) {
        uint32_t done = samples_before(moment, period, filter->from);
        uint32_t end = filter->until ? samples_before(moment, period, filter->until) : moment->count;
        uint32_t node = done < end ? filtered_stack(slicer, root, track->numbers[moment->node], moment->state) : root;
        while (node != root && done < end) {
            uint64_t slice = slice_at(slicer->slices, moment->time + done * period);
            uint64_t next = samples_before(moment, period, end_of_slice(slicer->slices, slice));
            next = min_u64(max_u64(next, done + 1), end);
            if (slice != slicer->slice)
                change_slice(slicer, slice);
            figures_of(slicer, node)->self +=
                (next - done) * (period ? period : max_u64(slicer->trace->tree->period, 1));
            done = (uint32_t)next;
        }
    }
    change_slice(slicer, 0);
}

static bool keeps_thread(const struct call_trace *trace, size_t thread)
{
    return !trace->filter->thread || trace->filter->thread == trace->threads.items[thread].thread.thread;
}

static struct time_span span_of_samples(const struct sample_trace *samples)
{
    const struct filter *filter = samples->trace.filter;
    struct time_span span = {0};
    for (size_t i = 0; i < samples->tracks.count; i++) {
        const struct sampled_track *track = &samples->tracks.items[i];
        if (!keeps_thread(&samples->trace, i))
            continue;
        vector_for_each (moment, &track->moments)
            time_span_widen(&span, moment->time, moment->time + moment->count * track->set->period);
    }
    span.first = max_u64(span.first, filter->from);
    span.last = filter->until ? min_u64(span.last, filter->until) : span.last;
    return span;
}

struct error *slice_samples(const struct sample_trace *samples, const struct call_tree *whole, struct slices *slices)
{
    const struct call_trace *trace = &samples->trace;
    struct slicer slicer = {trace, slices, .matcher = {trace->filter->function}};
    struct error *error = NULL;
    *slices = plan_slices(whole, span_of_samples(samples));
    for (size_t i = 0; !error && i < trace->threads.count; i++) {
        if (!keeps_thread(trace, i))
            continue;
        uint32_t root = call_tree_root(trace->tree, trace->threads.items[i].thread);
        add_moments(&slicer, &samples->tracks.items[i], root);
        error = add_steps(&slicer, i, root);
    }
    return finish(&slicer, error);
}

void slices_deinit(struct slices *slices)
{
    vector_deinit(&slices->cells.kept);
    vector_deinit(&slices->bars.kept);
}
