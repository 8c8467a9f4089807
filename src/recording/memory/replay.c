/* Merges the threads of a recording by time. Each thread has a *player*. The players form a heap, and the earliest one
 * decodes up to its next time marker. */
#include "recording/memory/replay.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/memory/buffer_reader.h"

struct player {
    struct buffer_reader buffers;
    struct trace_decoder decoder;
    size_t offset; /* in the buffer */
    uint64_t time; /* of what comes next, since the process's start; until it has started, a lower bound */
};

struct replay {
    struct record_output output;
    struct trace_codec codec;
    VECTOR(struct player *) heap;
};

static uint64_t start_of(const struct memory_thread *thread)
{
    return thread->process->header.start_time;
}

static bool is_earlier(const struct player *a, const struct player *b)
{
    int order = compare_u64(start_of(a->buffers.thread) + a->time, start_of(b->buffers.thread) + b->time);
    return order ? order < 0 : a->buffers.thread->number < b->buffers.thread->number;
}

static void sift_down(struct replay *replay, size_t place)
{
    struct player **heap = replay->heap.items;
    for (size_t child; (child = 2 * place + 1) < replay->heap.count; place = child) {
        child += child + 1 < replay->heap.count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], heap[place]))
            return;
        struct player *earlier = heap[child];
        heap[child] = heap[place];
        heap[place] = earlier;
    }
}

static void destroy_player(struct player *player)
{
    buffer_reader_deinit(&player->buffers);
    trace_decoder_deinit(&player->decoder);
    free(player);
}

/* Adds a player that starts behind the thread's chunks that end before the time `horizon`. Returns how many records
 * those chunks hold. */
static uint64_t add_player(struct replay *replay, const struct memory_thread *thread, uint64_t horizon)
{
    const struct stored_chunk *chunks = thread->chunks.items;
    uint64_t records = 0;
    size_t first = 0;
    for (; first + 1 < thread->chunks.count && chunks[first].header.records && chunks[first + 1].header.records &&
           start_of(thread) + chunks[first].header.last_time < horizon;
         first++)
        records += chunks[first].header.records;
    struct player *player = allocate(1, sizeof *player);
    *player = (struct player){.buffers = {.thread = thread, .codec = &replay->codec, .next_chunk = first},
                              .decoder = {.output = &replay->output, .thread = thread}};
    if (thread->chunks.count)
        player->time = chunks[first].header.first_time;
    if (first)
        trace_decoder_seek(&player->decoder, &chunks[first].header);
    vector_push(&replay->heap, player);
    return records;
}

/* Decodes up to the player's next time marker, and notes that time. At the thread's end, the player has no buffer. */
static struct error *play_turn(struct player *player)
{
    if (player->buffers.buffer.bytes)
        TRY(trace_decode(&player->decoder, player->buffers.buffer, &player->offset));
    while (!player->buffers.buffer.bytes || !entry_at(player->buffers.buffer, player->offset)) {
        TRY(buffer_reader_advance(&player->buffers, player->offset));
        player->offset = 0;
        if (!player->buffers.buffer.bytes)
            return NULL;
    }
    player->time = time_at(player->buffers.buffer, player->offset, player->time);
    return NULL;
}

/* Plays until all threads have ended or the sink stops, and then frees the replay. */
static struct error *play(struct replay *replay)
{
    struct error *error = NULL;
    for (size_t place = replay->heap.count / 2; place-- > 0;)
        sift_down(replay, place);
    while (replay->heap.count && !error && !replay->output.is_stopped) {
        struct player *player = replay->heap.items[0];
        error = play_turn(player);
        if (!player->buffers.buffer.bytes) {
            replay->heap.items[0] = replay->heap.items[--replay->heap.count];
            destroy_player(player);
        }
        sift_down(replay, 0);
    }
    vector_for_each (player, &replay->heap)
        destroy_player(*player);
    vector_deinit(&replay->heap);
    codec_deinit(&replay->codec);
    record_output_deinit(&replay->output);
    return error;
}

struct chunk_start {
    uint64_t time;
    uint64_t records; /* UINT64_MAX if they are not known */
};

/* Finds, from the chunks' headers alone, a time before which there are at most `skip` records. */
static uint64_t find_horizon(const struct memory_recording *recording, uint64_t skip)
{
    VECTOR(struct chunk_start) starts = {0};
    vector_for_each (thread, &recording->threads) {
        uint64_t known_until = start_of(thread);
        size_t known = 0;
        for (; known < thread->chunks.count && thread->chunks.items[known].header.records; known++) {
            const struct chunk_header *chunk = &thread->chunks.items[known].header;
            vector_push(&starts, (struct chunk_start){start_of(thread) + chunk->first_time, chunk->records});
            known_until = start_of(thread) + chunk->last_time;
        }
        if (known < thread->chunks.count || thread->ring.file.version)
            vector_push(&starts, (struct chunk_start){known_until, UINT64_MAX});
    }
    vector_sort_by_key(&starts);
    size_t passed = 0;
    for (; passed < starts.count && starts.items[passed].records <= skip; passed++)
        skip -= starts.items[passed].records;
    uint64_t horizon = passed < starts.count ? starts.items[passed].time : UINT64_MAX;
    vector_deinit(&starts);
    return horizon;
}

struct error *trace_replay_from(struct memory_recording *recording, uint64_t *skip, struct trace_sink sink)
{
    struct replay replay = {.output = {recording, sink}};
    uint64_t horizon = *skip ? find_horizon(recording, *skip) : 0;
    vector_for_each (thread, &recording->threads)
        *skip -= min_u64(*skip, add_player(&replay, thread, horizon));
    return play(&replay);
}

struct error *trace_replay_since(struct memory_recording *recording, const struct memory_thread *thread,
                                 uint64_t horizon, struct trace_sink sink)
{
    struct replay replay = {.output = {recording, sink}};
    if (thread)
        add_player(&replay, thread, horizon);
    for (size_t i = 0; !thread && i < recording->threads.count; i++)
        add_player(&replay, &recording->threads.items[i], horizon);
    return play(&replay);
}
