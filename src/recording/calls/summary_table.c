/* Keeps the table of --summary; see the header. A frame's note is the number of its chain, or zero if there was no room
 * even for a folded one. */
#include "recording/calls/summary_table.h"

#include "recording/calls/checkpoint.h"
#include "recording/calls/latency.h"

struct summing {
    struct summary summary;
    const uint64_t *words;
    uint32_t skipped; /* how many events the table has already */
};

static uint32_t *bucket_of(const struct summary *summary, uint32_t owner, uint32_t key)
{
    uint64_t hash = ((uint64_t)owner << 32 | key) * UINT64_C(0x9e3779b97f4a7c15);
    return &summary->index->buckets[hash >> (64 - SUMMARY_BUCKET_BITS)];
}

static uint32_t rows_for(uint32_t key)
{
    return key < SUMMARY_CELL ? SUMMARY_CHAIN_ROWS : 1;
}

static void index_entry(const struct summary *summary, uint32_t number)
{
    uint32_t *bucket = bucket_of(summary, summary->rows[number - 1].owner, summary->rows[number - 1].key);
    summary->index->next[number] = *bucket;
    *bucket = number;
}

static uint32_t add_entry(const struct summary *summary, uint32_t owner, uint32_t key, uint32_t limit)
{
    uint32_t number = summary_row_count(summary) + 1;
    uint64_t size = (uint64_t)(number - 1 + rows_for(key)) * sizeof(struct summary_row);
    if (number + rows_for(key) > limit || (summary->reserve && !summary->reserve(summary->context, size)))
        return 0;
    summary->rows[number - 1] = (struct summary_row){owner, key, 0};
    index_entry(summary, number);
    __atomic_store_n(&summary->header->flushed, size, __ATOMIC_RELEASE);
    return number;
}

/* Finds an entry, or adds it if the table has fewer than `limit` rows. Returns its number, or zero. */
static inline uint32_t entry_for(const struct summary *summary, uint32_t owner, uint32_t key, uint32_t limit)
{
    uint32_t number = *bucket_of(summary, owner, key);
    while (number && (summary->rows[number - 1].owner != owner || summary->rows[number - 1].key != key))
        number = summary->index->next[number];
    return number ? number : add_entry(summary, owner, key, limit);
}

/* The function's chain in the fold below `caller`; or zero. */
static uint32_t folded_chain(const struct summary *summary, uint32_t caller, uint32_t function)
{
    uint32_t limit = caller ? SUMMARY_CHAIN_LIMIT : SUMMARY_MAX_ROWS;
    uint32_t fold = entry_for(summary, caller, SUMMARY_FOLD, limit);
    return fold ? entry_for(summary, fold, function, limit) : 0;
}

static bool is_folded_at_top(const struct summary *summary, uint32_t chain)
{
    uint32_t owner = summary->rows[chain - 1].owner;
    return owner && summary->rows[owner - 1].key == SUMMARY_FOLD && !summary->rows[owner - 1].owner;
}

/* The chain for a call of `function` below the first `depth` open frames. */
static inline uint32_t chain_for(const struct summary *summary, const struct nesting *nesting, uint32_t depth,
                                 uint32_t function)
{
    uint32_t caller = depth ? nesting->frames[min_u64(depth, SUMMARY_MAX_DEPTH) - 1].note : 0;
    uint32_t chain = 0;
    if (!depth || (caller && !is_folded_at_top(summary, caller)))
        chain = depth < SUMMARY_MAX_DEPTH ? entry_for(summary, caller, function, SUMMARY_CHAIN_LIMIT)
                                          : folded_chain(summary, caller, function);
    return chain ? chain : folded_chain(summary, 0, function);
}

static void count_call(const struct summary *summary, uint32_t chain)
{
    if (chain)
        summary->rows[chain - 1].calls++;
    else
        summary->header->dropped++;
}

static inline void add_duration(const struct summary *summary, const struct nested_frame *frame, uint64_t duration)
{
    struct summary_chain *chain = summary_chain_at(summary, frame->note);
    uint32_t key = SUMMARY_CELL + latency_bucket(duration);
    uint32_t cell = entry_for(summary, frame->note, key, SUMMARY_CELL_LIMIT);
    uint32_t folded = cell ? 0 : folded_chain(summary, 0, frame->function);
    if (folded)
        cell = entry_for(summary, folded, key, SUMMARY_FOLDED_CELL_LIMIT);
    if (cell)
        summary->rows[cell - 1].calls++;
    chain->longest = max_u64(chain->longest, duration);
    chain->total += summary->index->open_calls[frame->function] ? 0 : duration;
}

/* Gives the time since the last step to the innermost of the first `depth` frames. */
static inline void add_self_time(const struct summary *summary, const struct nesting *nesting, uint32_t depth,
                                 bool is_new)
{
    uint64_t now = nesting->own_time;
    uint32_t chain = depth ? nesting->frames[depth - 1].note : 0;
    if (chain && is_new && now > summary->index->last_time)
        summary_chain_at(summary, chain)->self += now - summary->index->last_time;
    summary->index->last_time = now;
}

static void take_hidden(const struct summing *summing, const struct nesting *nesting)
{
    uint64_t word = summing->words[nesting->position];
    if (event_kind_of(word) == EVENT_ENTER)
        count_call(&summing->summary, chain_for(&summing->summary, nesting, nesting->depth, event_function_of(word)));
}

/* `summed` is raised before the table changes. So a kill may lose the one event that is being added, but none is
 * counted twice. */
static void take_step(void *context, struct nesting *nesting, enum nesting_step step)
{
    const struct summing *summing = context;
    const struct summary *summary = &summing->summary;
    bool is_new = nesting->events > summing->skipped;
    if (is_new)
        __atomic_store_n(&summary->header->summed, nesting->events, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (step <= NESTING_SEED) {
        struct nested_frame *frame = innermost_frame(nesting);
        add_self_time(summary, nesting, nesting->depth - 1, is_new);
        frame->note = chain_for(summary, nesting, nesting->depth - 1, frame->function);
        summary->index->open_calls[frame->function]++;
        if (step == NESTING_CALL && is_new)
            count_call(summary, frame->note);
    } else if (step == NESTING_RETURN || step == NESTING_LEAVE) {
        const struct nested_frame *frame = innermost_frame(nesting);
        add_self_time(summary, nesting, nesting->depth, is_new);
        summary->index->open_calls[frame->function]--;
        if (frame->note && is_new && step == NESTING_RETURN && (frame->flags & FRAME_UNWATCHED))
            summary_chain_at(summary, frame->note)->unseen_ends++;
        if (frame->note && is_new)
            add_duration(summary, frame, age_of_frame(nesting, frame));
    } else if (step == NESTING_HIDDEN && is_new) {
        take_hidden(summing, nesting);
    }
}

void summary_take(const struct summary *summary, struct nesting *nesting, const uint64_t *words, size_t count)
{
    struct summing summing = {*summary, words, summary->header->summed};
    const struct nesting_observer observer = {take_step, &summing};
    if (nesting->takes_checkpoint) {
        nesting_follow(nesting, words, checkpoint_end(words, count), observer);
        summary->index->last_time = nesting->own_time;
    }
    nesting_follow(nesting, words, count, observer);
    add_self_time(summary, nesting, nesting->depth, true);
}

void summary_advance(const struct summary *summary, struct nesting *nesting, uint64_t own_time)
{
    nesting->own_time = max_u64(nesting->own_time, own_time);
    add_self_time(summary, nesting, nesting->depth, true);
}

void summary_finish(const struct summary *summary, struct nesting *nesting)
{
    struct summing summing = {*summary};
    nesting->events++;
    nesting_close_all(nesting, (struct nesting_observer){take_step, &summing});
}

bool summary_adopt(const struct summary *summary)
{
    uint32_t count = summary_row_count(summary);
    uint32_t *is_chain = summary->index->next; /* until the entries are indexed */
    for (uint32_t number = 1; number <= count; number += rows_for(summary->rows[number - 1].key)) {
        const struct summary_row *row = &summary->rows[number - 1];
        bool is_cell = row->key >= SUMMARY_CELL;
        if (row->owner >= number || (row->owner ? !is_chain[row->owner] : is_cell) ||
            (is_cell ? row->key - SUMMARY_CELL >= LATENCY_BUCKETS : row->key > SUMMARY_FOLD) ||
            number - 1 + rows_for(row->key) > count)
            return false;
        is_chain[number] = !is_cell;
    }
    for (uint32_t number = 1; number <= count; number += rows_for(summary->rows[number - 1].key))
        index_entry(summary, number);
    return true;
}
