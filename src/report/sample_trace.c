/* The step source of samples. It moves through the call tree from one moment's node to the next one's, closing stack
 * frames on the way up and opening them on the way down. */
#include "report/sample_trace.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/sample_tree.h"

enum {
    UNTIMED_LENGTH = 1000000 /* the most nanoseconds for which a sample of another event than time is shown */
};

struct open_node {
    uint32_t node;
    uint64_t start;
};

struct moment_reader {
    struct call_tree *tree;
    const struct sampled_track *track;
    size_t next_moment;
    VECTOR(struct open_node) open; /* the outermost first */
    index_vector wanted;           /* the nodes that are to be open at `time`, the outermost first */
    size_t shared;                 /* how many of `open` are among them */
    uint64_t time;
    uint64_t end; /* of the last moment taken */
};

static struct error *open_reader(const struct call_trace *trace, size_t thread, uint64_t from, void **result)
{
    (void)from; /* reading from the start is quick, and gives the open stack frames their true starts */
    struct moment_reader *reader = allocate(1, sizeof *reader);
    reader->tree = trace->tree;
    reader->track = &((const struct sample_trace *)trace->recording)->tracks.items[thread];
    *result = reader;
    return NULL;
}

static void want_stack_of(struct moment_reader *reader, const struct sampled_moment *moment)
{
    struct call_tree *tree = reader->tree;
    index_vector *wanted = &reader->wanted;
    uint32_t node = call_tree_state_node(tree, reader->track->numbers[moment->node], moment->state);
    for (; tree->nodes.items[node].parent != NO_INDEX; node = tree->nodes.items[node].parent)
        vector_push(wanted, node);
    for (size_t i = 0; i < wanted->count / 2; i++) {
        node = wanted->items[i];
        wanted->items[i] = wanted->items[wanted->count - 1 - i];
        wanted->items[wanted->count - 1 - i] = node;
    }
    while (reader->shared < min_u64(wanted->count, reader->open.count) &&
           reader->open.items[reader->shared].node == wanted->items[reader->shared])
        reader->shared++;
}

/* Chooses the next stack. The timer is not exact, so a gap of up to a period is bridged; with --wall, any gap is.
 * Returns false at the end. */
static bool take_moment(struct moment_reader *reader)
{
    const struct sampled_track *track = reader->track;
    uint64_t period = track->set->period ? track->set->period : UNTIMED_LENGTH;
    const struct sampled_moment *moment =
        reader->next_moment < track->moments.count ? &track->moments.items[reader->next_moment] : NULL;
    reader->wanted.count = reader->shared = 0;
    if (!moment || (reader->open.count && !track->set->is_wall && moment->time > reader->end + period)) {
        reader->time = reader->end;
        return reader->open.count;
    }
    /* Rounding can make moments overlap. One that stands for time then gives way to the one before it. */
    reader->time =
        track->set->period ? max_u64(moment->time, reader->end - min_u64(reader->end, period / 2)) : moment->time;
    reader->end = max_u64(moment->time + moment->count * period, reader->time + period / 2);
    reader->next_moment++;
    want_stack_of(reader, moment);
    return true;
}

static bool next_step(void *state, struct timeline_step *step)
{
    struct moment_reader *reader = state;
    while (reader->open.count == reader->shared && reader->shared == reader->wanted.count)
        if (!take_moment(reader))
            return false;
    bool closes = reader->open.count > reader->shared;
    if (!closes)
        vector_push(&reader->open, (struct open_node){reader->wanted.items[reader->shared++], reader->time});
    struct open_node top = *vector_last(&reader->open);
    *step = (struct timeline_step){.kind = closes ? STEP_RETURN : STEP_CALL,
                                   .function = reader->tree->nodes.items[top.node].function,
                                   .depth = (uint32_t)reader->open.count - 1,
                                   .time = reader->time,
                                   .duration = reader->time - top.start};
    reader->open.count -= closes;
    return true;
}

static struct error *close_reader(void *state)
{
    struct moment_reader *reader = state;
    vector_deinit(&reader->open);
    vector_deinit(&reader->wanted);
    free(reader);
    return NULL;
}

/* Adds the set's threads that have samples. A process goes by the last name of its main thread. */
static void add_tracks(struct sample_trace *trace, const struct sample_set *set, const uint32_t *numbers)
{
    struct map names = {0};
    struct map tracks = {0}; /* by thread ID: an index plus one */
    vector_for_each (thread, &set->threads) {
        uint64_t *name = map_at(&names, thread->process);
        *name = !*name || thread->thread == thread->process ? (uintptr_t)thread->name : *name;
    }
    vector_for_each (thread, &set->threads) {
        if (!thread->moments.count)
            continue;
        struct tree_thread owner = {set->host ? set->host : (char *)"", thread->name, thread->process, thread->thread,
                                    thread->rank};
        uint64_t *known = map_at(&tracks, thread->thread);
        if (!*known || trace->trace.threads.items[*known - 1].thread.process != thread->process) {
            vector_push(&trace->trace.threads, (struct track_owner){0});
            vector_push(&trace->tracks, (struct sampled_track){set, .numbers = numbers});
            *known = trace->tracks.count;
        }
        trace->trace.threads.items[*known - 1] =
            (struct track_owner){owner, (const char *)*map_at(&names, thread->process)};
        vector_for_each (moment, &thread->moments)
            vector_push(&trace->tracks.items[*known - 1].moments, *moment);
    }
    map_deinit(&tracks);
    map_deinit(&names);
}

void sample_trace_init(const sample_set_vector *sets, struct call_tree *tree, const struct filter *filter,
                       struct sample_trace *trace)
{
    static const struct step_source source = {.open = open_reader, .next = next_step, .close = close_reader};
    *trace = (struct sample_trace){{&source, trace, tree, filter}};
    vector_for_each (set, sets) {
        vector_push(&trace->numbers, allocate(set->nodes.count, sizeof(uint32_t)));
        call_tree_add_samples(tree, set, *vector_last(&trace->numbers));
        add_tracks(trace, set, *vector_last(&trace->numbers));
    }
    vector_for_each (track, &trace->tracks)
        vector_sort_by_key(&track->moments);
}

void sample_trace_deinit(struct sample_trace *trace)
{
    vector_for_each (numbers, &trace->numbers)
        free(*numbers);
    vector_for_each (track, &trace->tracks)
        vector_deinit(&track->moments);
    vector_deinit(&trace->numbers);
    vector_deinit(&trace->tracks);
    vector_deinit(&trace->trace.threads);
}
