/* Flushes a buffer: drains it (src/recording/calls/nesting.h), stores what is to be kept, and starts it again behind a
 * checkpoint. */
#include "flush.h"

#include <linux/falloc.h>
#include <linux/mman.h>
#include <linux/uio.h>

enum {
    DRAINED_BUFFER_SIZE = 64 << 10, /* under --summary, --min-time and --within, where it is much of the file */
    BUFFERS_IN_MAX_SIZE = 32,
    TABLE_SIZE = SUMMARY_MAX_ROWS * sizeof(struct summary_row),
    MAX_TABLE_GROWTH = 256 << 10,
    SPACE_AHEAD = 2 << 20, /* disk space that a long timeline takes at a time */
};

struct flush {
    struct stream *stream;
    struct calls_header *header;
    struct drain *drain; /* NULL only for a whole timeline, which can do without checkpoints */
    int64_t descriptor;
    const uint64_t *words; /* the buffer's; once it is drained, those that are to be kept */
    size_t count;
    int64_t table_failure;
};

uint32_t buffer_size_for(const struct call_options *options)
{
    uint32_t size = options->is_summary || uses_sieve(options) ? DRAINED_BUFFER_SIZE : CALLS_BUFFER_SIZE;
    while (options->max_size && size > PAGE_BYTES && size > options->max_size / BUFFERS_IN_MAX_SIZE)
        size /= 2;
    return size;
}

static uint64_t drain_size_for(const struct call_options *options)
{
    if (options->is_summary)
        return sizeof(struct drain);
    return uses_sieve(options) ? offsetof(struct drain, sifted) : offsetof(struct drain, sieve);
}

/* A drain that came late would not know what is open, so a timeline that has once been flushed without goes on so. */
static int64_t find_drain(struct stream *stream, const struct calls_header *header)
{
    bool is_needed = header->options.is_summary || uses_sieve(&header->options);
    if (stream->drain || (header->flushed && !is_needed))
        return 0;
    struct drain *drain = stream->drain = (struct drain *)claim_hub_mapping(drain_size_for(&header->options));
    if (!drain)
        return is_needed ? -ENOMEM : 0;
    if (uses_sieve(&header->options))
        drain->sieve.options = header->options;
    return 0;
}

void release_drain(struct stream *stream)
{
    struct drain *drain = stream->drain;
    stream->drain = NULL;
    if (drain && drain->table)
        SYSTEM_CALL(__NR_munmap, drain->table, TABLE_SIZE);
    if (drain)
        release_hub_mapping(&drain->mapping);
}

/* A module with imports may have joined since the last flush. */
static void describe_process_to(struct nesting *nesting)
{
    nesting->bases.start_ticks = process_hub()->start_ticks;
    nesting->identities = process_hub()->identities;
    nesting->identity_count = nesting->identities ? 1 << EVENT_FUNCTION_BITS : 0;
}

static int64_t map_table(const struct flush *flush)
{
    int64_t table = SYSTEM_CALL(__NR_mmap, NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, flush->descriptor,
                                flush->header->buffer_size);
    flush->drain->table = table < 0 ? NULL : (struct summary_row *)table;
    return table < 0 ? table : 0;
}

static bool reserve_table(void *context, uint64_t size)
{
    struct flush *flush = context;
    uint64_t reserved = flush->drain->reserved;
    if (size <= reserved || flush->table_failure)
        return size <= reserved;
    uint64_t more = min_u64(max_u64(reserved, PAGE_BYTES), MAX_TABLE_GROWTH);
    flush->table_failure = reserve_space(flush->descriptor, flush->header->buffer_size + reserved, more);
    flush->drain->reserved += flush->table_failure ? 0 : more;
    return !flush->table_failure;
}

static void add_to_summary(struct flush *flush, bool is_last)
{
    struct drain *drain = flush->drain;
    struct nesting *nesting = uses_sieve(&flush->header->options) ? &drain->sifted : &drain->nesting;
    const struct summary summary = {&drain->index, drain->table, flush->header, reserve_table, flush};
    describe_process_to(nesting);
    summary_take(&summary, nesting, flush->words, flush->count);
    if (is_last)
        summary_finish(&summary, nesting);
    else if (uses_sieve(&flush->header->options))
        summary_advance(&summary, nesting, sieve_decided_time(&drain->nesting));
    if (flush->table_failure) /* only to warn, as the table has counted what it lost */
        give_up_stream(&(struct stream){0}, &flush->header->dropped, flush->table_failure);
}

/* In a whole timeline, a reader can go back to an earlier checkpoint, so one that omits frames is kept short. */
static void make_checkpoint(const struct flush *flush)
{
    struct word_list *start = &flush->drain->start;
    const struct nesting *nesting = &flush->drain->nesting;
    const struct checkpoint checkpoint = {nesting, nesting->time, nesting->bases.paused};
    if (put_checkpoint(start, &checkpoint) < nesting->depth && !flush->header->options.is_summary &&
        !flush->header->options.max_size) {
        start->capacity = CHECKPOINT_MIN_WORDS;
        put_checkpoint(start, &checkpoint);
    }
}

/* The buffer's new start must leave room in its first half. */
static void drain_buffer(struct flush *flush, bool is_last)
{
    struct drain *drain = flush->drain;
    const struct call_options *options = &flush->header->options;
    describe_process_to(&drain->nesting);
    if (!drain->is_drained)
        drain->start = (struct word_list){drain->start_words, 0, min_u64(flush->count / 8 * 3, BUFFER_START_WORDS)};
    if (uses_sieve(options)) {
        if (!drain->is_drained && is_last)
            sieve_take_last(&drain->sieve, &drain->nesting, flush->words, flush->count);
        else if (!drain->is_drained)
            sieve_take(&drain->sieve, &drain->nesting, flush->words, flush->count, &drain->start);
        flush->words = drain->sieve.output;
        flush->count = drain->sieve.count;
    }
    if (drain->is_drained)
        return;
    if (options->is_summary)
        add_to_summary(flush, is_last);
    else if (!uses_sieve(options))
        nesting_skim(&drain->nesting, flush->words, flush->count, flush->stream->settled);
    if (!uses_sieve(options))
        make_checkpoint(flush);
    drain->is_drained = true;
}

/* A write costs a quarter less where the file has its disk space already. This takes the next piece whenever a write
 * reaches the end of one, so a short timeline takes none. A failure only costs time. */
static void take_space_ahead(int64_t descriptor, uint64_t offset, uint64_t size)
{
    uint64_t next = (offset + size) / SPACE_AHEAD * SPACE_AHEAD;
    if (next > offset && is_within_size_limit(next + SPACE_AHEAD))
        SYSTEM_CALL(__NR_fallocate, descriptor, FALLOC_FL_KEEP_SIZE, next, SPACE_AHEAD);
}

/* Returns the number of bytes, or minus an errno. A whole buffer is written with zeros in the place of its header: the
 * page cache takes an aligned piece whole, at far less cost. */
static int64_t append_to_file(const struct flush *flush)
{
    static const struct calls_header padding;
    struct iovec pieces[] = {{(void *)&padding, sizeof padding}, {(void *)flush->words, flush->count * 8}};
    struct drain *sifted = uses_sieve(&flush->header->options) ? flush->drain : NULL;
    bool skips_checkpoint = sifted && sifted->since_checkpoint < CALLS_BUFFER_SIZE;
    size_t skipped = skips_checkpoint ? sifted->sieve.checkpoint_count : 0;
    if (sifted) {
        pieces[0].iov_len = 0;
        pieces[1] = (struct iovec){(void *)(flush->words + skipped), (flush->count - skipped) * sizeof(uint64_t)};
    }
    uint64_t size = pieces[0].iov_len + pieces[1].iov_len;
    uint64_t offset = flush->header->buffer_size + flush->header->flushed;
    if (!is_within_size_limit(offset + size))
        return -EFBIG;
    int64_t written = SYSTEM_CALL(__NR_pwritev, flush->descriptor, pieces, 2, offset, 0);
    if (written != (int64_t)size)
        return written < 0 ? written : -ENOSPC;
    take_space_ahead(flush->descriptor, offset, size);
    if (sifted)
        sifted->since_checkpoint = size + (skips_checkpoint ? sifted->since_checkpoint : 0);
    return written;
}

/* Returns by how much the header's `flushed` goes up, or minus an errno. A last record is added even without events,
 * for what its header says. */
static int64_t store_words(const struct flush *flush, bool is_last)
{
    const struct call_options *options = &flush->header->options;
    if (options->is_summary ||
        (uses_sieve(options) && flush->count == flush->drain->sieve.checkpoint_count && !is_last))
        return 0;
    if (!options->max_size)
        return append_to_file(flush);
    int64_t failure = flight_add(flush->stream, flush->words, flush->count);
    return failure ? failure : 2;
}

/* `flushed` is odd while the buffer holds events that have been stored, so that a reader takes them only once after a
 * kill.
 *
 * A probe that a signal has interrupted may still hold a cursor from before, and an event that is made for the bases
 * of that time. So the second half is not zeroed until it is needed: the probe's compare-and-swap fails there, and
 * it takes the slow path. */
static void restart_buffer(const struct flush *flush, uint64_t stored)
{
    struct stream *stream = flush->stream;
    struct calls_header *header = flush->header;
    uint64_t *words = (uint64_t *)(header + 1);
    size_t count = flush->drain ? flush->drain->start.count : 0;
    __atomic_store_n(&header->flushed, header->flushed + stored + 1, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (flush->drain && uses_sieve(&header->options)) {
        header->left_out = flush->drain->sieve.left_out;
        __atomic_fetch_add(&header->dropped, flush->drain->sieve.lost, __ATOMIC_RELAXED);
    }
    uint64_t half = ((uintptr_t)stream->limit - (uintptr_t)header + header->stale) / 2;
    header->stale = (uint32_t)half;
    header->summed = 0;
    stream->limit = (uint64_t *)((char *)header + half);
    stream->cursor = words + count;
    stream->settled = (uint32_t)count;
    __builtin_memset(words, 0, half - sizeof *header);
    if (flush->drain) {
        __builtin_memcpy(words, flush->drain->start_words, count * sizeof *words);
        flush->drain->is_drained = false;
    }
    __atomic_store_n(&header->flushed, header->flushed - 1, __ATOMIC_RELEASE);
}

int64_t flush_buffer(struct stream *stream, int64_t descriptor, bool is_last)
{
    struct calls_header *header = stream->buffer;
    int64_t failure = find_drain(stream, header);
    const uint64_t *words = (const uint64_t *)(header + 1);
    struct flush flush = {stream, header, stream->drain, descriptor, words, (size_t)(stream->limit - words)};
    if (!failure && header->options.is_summary && !flush.drain->table)
        failure = map_table(&flush);
    if (failure)
        return failure;
    if (flush.drain)
        drain_buffer(&flush, is_last);
    int64_t stored = store_words(&flush, is_last);
    if (stored >= 0)
        restart_buffer(&flush, (uint64_t)stored);
    return stored < 0 ? stored : 0;
}
