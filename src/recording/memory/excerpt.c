/* Cuts a replay down to an excerpt, with a sink that stands before the caller's. */
#include "recording/memory/excerpt.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/memory/replay.h"

enum {
    RAW_BYTES_FOR_RECORD = 2, /* a rough figure, for chunks whose records were not counted */
};

struct cutter {
    struct excerpt excerpt;
    uint64_t start_time; /* of the recording */
    struct trace_sink sink;
    struct replay_progress *progress;
    uint64_t expected; /* records, for the progress */
    uint64_t records;  /* how many have been seen in the window of time, or were left out by seeking */
    uint64_t instructions;
    struct trace_record time; /* the last time marker */
    bool is_in_time;
    bool has_started;
    bool has_ended;
    bool has_instructions;
    struct trace_batch kept;
};

static uint64_t position_of(const struct cutter *cutter)
{
    return cutter->excerpt.counts_instructions ? cutter->instructions : cutter->records;
}

static void pass_on(struct cutter *cutter)
{
    if (cutter->kept.count || cutter->kept.merged_fetches)
        cutter->has_ended |= !cutter->sink.take(cutter->sink.context, &cutter->kept);
    cutter->kept.count = cutter->kept.merged_fetches = 0;
}

/* An excerpt that starts by a count starts in the middle of a stretch, so it gets that stretch's time marker. */
static void start_by_count(struct cutter *cutter)
{
    cutter->has_started = true;
    cutter->kept.records[cutter->kept.count++] = cutter->time;
    pass_on(cutter);
}

static bool keeps(struct cutter *cutter, const struct trace_record *record)
{
    const struct excerpt *excerpt = &cutter->excerpt;
    if (record->type == RECORD_TIME) {
        uint64_t time = record->address - cutter->start_time;
        cutter->time = *record;
        cutter->is_in_time = time >= excerpt->from;
        cutter->has_ended |= excerpt->until && time >= excerpt->until;
        cutter->has_started |= cutter->is_in_time && !excerpt->skip;
    } else if (record->type == ACCESS_FETCH && cutter->is_in_time && position_of(cutter) >= excerpt->skip) {
        if (!cutter->has_started)
            start_by_count(cutter);
        cutter->has_ended |= excerpt->limit && position_of(cutter) - excerpt->skip >= excerpt->limit;
    }
    cutter->records += cutter->is_in_time;
    cutter->instructions += cutter->is_in_time && record->type == ACCESS_FETCH;
    cutter->has_instructions |= cutter->has_started && !cutter->has_ended && record->type == ACCESS_FETCH;
    return !cutter->has_ended && (cutter->has_started || record->type >= RECORD_PAGE);
}

static void show_progress(const struct cutter *cutter)
{
    const struct excerpt *excerpt = &cutter->excerpt;
    double share = (double)cutter->records / (double)max_u64(cutter->expected, 1);
    double by_count =
        excerpt->limit ? (double)position_of(cutter) / ((double)excerpt->skip + (double)excerpt->limit) : 0;
    share = by_count > share ? by_count : share;
    cutter->progress->show(cutter->progress->context, share < 1 ? share : 1);
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct cutter *cutter = context;
    cutter->kept.thread = batch->thread;
    cutter->kept.physicals = batch->physicals;
    for (size_t i = 0; i < batch->count && !cutter->has_ended; i++)
        if (keeps(cutter, &batch->records[i]))
            cutter->kept.records[cutter->kept.count++] = batch->records[i];
    /* A batch never spans a time marker, so its merged fetches are all inside the window or all outside. */
    cutter->kept.merged_fetches = cutter->has_started && !cutter->has_ended ? batch->merged_fetches : 0;
    pass_on(cutter);
    if (cutter->progress)
        show_progress(cutter);
    return !cutter->has_ended;
}

uint64_t estimate_records(const struct memory_recording *recording, const struct memory_thread *thread)
{
    const struct excerpt *excerpt = &recording->excerpt;
    const uint64_t start = thread->process->header.start_time - recording->start_time;
    uint64_t records = 0;
    if (thread->ring.file.version)
        records = (thread->ring.produced - thread->ring.consumed + 1) * BUFFER_LIMIT / RAW_BYTES_FOR_RECORD;
    vector_for_each (chunk, &thread->chunks) {
        const struct chunk_header *header = &chunk->header;
        if (!header->records)
            records += header->raw_size / RAW_BYTES_FOR_RECORD;
        else if (start + header->last_time >= excerpt->from &&
                 (!excerpt->until || start + header->first_time < excerpt->until))
            records += header->records;
    }
    return records;
}

/* Finds the time before which chunks may be left out. Leaving out a thread's chunks by a count needs their records to
 * be counted all the same. */
static uint64_t find_horizon(struct cutter *cutter, const struct memory_recording *recording,
                             const struct memory_thread *thread)
{
    bool needs_past = cutter->sink.wants_data;
    vector_for_each (other, &recording->threads)
        needs_past |= other->owner.has_pages;
    if (needs_past)
        return 0;
    if (cutter->excerpt.from || cutter->excerpt.counts_instructions || !thread)
        return recording->start_time + cutter->excerpt.from;
    const struct stored_chunk *chunks = thread->chunks.items;
    uint64_t horizon = 0;
    for (size_t i = 0; i + 1 < thread->chunks.count && chunks[i].header.records && chunks[i + 1].header.records &&
                       chunks[i].header.last_time < chunks[i + 1].header.last_time &&
                       chunks[i].header.records <= cutter->excerpt.skip - cutter->records;
         i++) {
        cutter->records += chunks[i].header.records;
        horizon = thread->process->header.start_time + chunks[i].header.last_time + 1;
    }
    return horizon;
}

struct error *replay_excerpt(struct memory_recording *recording, const struct memory_thread *thread,
                             struct trace_sink sink, struct replay_progress *progress)
{
    const struct excerpt *excerpt = &recording->excerpt;
    if (!excerpt_is_set(excerpt) && !progress)
        return trace_replay_since(recording, thread, 0, sink);
    struct cutter *cutter = allocate(1, sizeof *cutter);
    *cutter = (struct cutter){*excerpt, recording->start_time, sink, progress};
    cutter->expected = thread ? estimate_records(recording, thread) : 0;
    sink.context = cutter;
    sink.take = take_batch;
    if (excerpt->skip || excerpt->limit)
        sink.merged_line = 0;
    struct error *error = trace_replay_since(recording, thread, find_horizon(cutter, recording, thread), sink);
    if (progress)
        progress->has_instructions = cutter->has_instructions;
    free(cutter);
    return error;
}
