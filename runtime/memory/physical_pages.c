/* Records physical addresses, by replaying a buffer's entries and looking up their pages in /proc/self/pagemap. A
 * page is looked up after its access, so that one which the access has only just brought in has a page frame; but
 * before any system call, which might take it away. */
#include "known_pages.h"

#include "unwind/readable.h"

#include <linux/mman.h>

#define PAGE_FRAME_MASK ((UINT64_C(1) << 55) - 1)
#define IS_PRESENT (UINT64_C(1) << 63)

enum {
    BATCH_SIZE = 1024,
    BLOCK_PAGES = 16, /* read from the kernel at once, if the next page to look up is among them */
    FIRST_CAPACITY = 1 << 12,
    MAX_REPEATS = 8, /* `rep` instructions that are under way at once, through signals */
};

struct seen_page {
    uint64_t page_plus_one;
    uint64_t physical;
};

/* What a thread knows of its pages. */
struct page_set {
    struct known_pages known;
    uint64_t epoch;
    uint64_t module_count; /* as the last marker of the context gave it */
    uint64_t terms[TERM_PLACES];
    uint64_t repeats[MAX_REPEATS][3]; /* rcx, rsi and rdi before each `rep` instruction under way */
    uint32_t repeat_depth;
    uint32_t batch_size;
    struct page_note batch[BATCH_SIZE]; /* pages that wait for their look-up */
    struct seen_page *seen;             /* a hash table of what has been recorded */
    uint64_t seen_count;
    uint64_t capacity;
};

void forget_pages(struct tracer *tracer)
{
    if (tracer->pages && tracer->pages->seen)
        SYSTEM_CALL(__NR_munmap, tracer->pages->seen, tracer->pages->capacity * sizeof(struct seen_page));
    if (tracer->pages)
        SYSTEM_CALL(__NR_munmap, tracer->pages, sizeof *tracer->pages);
}

static struct seen_page *place_of(struct seen_page *table, uint64_t capacity, uint64_t page_plus_one)
{
    uint64_t index = target_home(page_plus_one);
    while (table[index % capacity].page_plus_one && table[index % capacity].page_plus_one != page_plus_one)
        index++;
    return &table[index % capacity];
}

static void grow_table(struct page_set *set)
{
    uint64_t capacity = set->capacity ? 4 * set->capacity : FIRST_CAPACITY;
    struct seen_page *table = map_memory(capacity * sizeof *table);
    for (uint64_t i = 0; table && i < set->capacity; i++)
        if (set->seen[i].page_plus_one)
            *place_of(table, capacity, set->seen[i].page_plus_one) = set->seen[i];
    if (table && set->seen)
        SYSTEM_CALL(__NR_munmap, set->seen, set->capacity * sizeof *table);
    set->seen = table ? table : set->seen;
    set->capacity = table ? capacity : set->capacity;
}

/* Returns whether the note tells something new. A page that has gone since its access keeps its last page frame. */
static bool remember(struct page_set *set, const struct page_note *note)
{
    if (2 * set->seen_count >= set->capacity)
        grow_table(set);
    if (2 * set->seen_count >= set->capacity)
        return true;
    struct seen_page *seen = place_of(set->seen, set->capacity, note->page + 1);
    if (seen->page_plus_one && (seen->physical == note->physical || note->physical == PAGE_UNAVAILABLE))
        return false;
    set->seen_count += !seen->page_plus_one;
    *seen = (struct seen_page){note->page + 1, note->physical};
    return true;
}

/* Warns that pagemap hides physical addresses. Under `graft record`, Graft does that, once for all processes. */
static void warn_of_privilege(struct ring_header *ring)
{
    ring->lacks_privilege = true;
    if (graft_config.packer || __atomic_exchange_n(&shared_state()->has_warned_of_privilege, true, __ATOMIC_RELAXED))
        return;
    take_lock(&module_gate()->lock);
    text_set(&module_state()->path, "graft: physical addresses are unavailable; run as root, with CAP_SYS_ADMIN\n");
    warn(&module_state()->path);
    release_lock(&module_gate()->lock);
}

/* The entries of pagemap that were read last. */
struct page_table {
    int64_t descriptor;
    uint64_t first; /* a page's number */
    uint64_t count;
    uint64_t entries[BLOCK_PAGES];
};

/* Each entry costs the kernel a cache miss, so a whole block is read only if it also holds `next_page`. */
static uint64_t entry_of_page(struct page_table *table, uint64_t page, uint64_t next_page)
{
    uint64_t number = page / PAGE_BYTES;
    if (number - table->first >= table->count) {
        table->count =
            page != next_page && number / BLOCK_PAGES == next_page / PAGE_BYTES / BLOCK_PAGES ? BLOCK_PAGES : 1;
        table->first = number - number % table->count;
        __builtin_memset(table->entries, 0, sizeof table->entries);
        SYSTEM_CALL(__NR_pread64, table->descriptor, table->entries, table->count * sizeof *table->entries,
                    table->first * sizeof *table->entries);
    }
    return table->entries[number - table->first];
}

/* Faults in a page that is not present, and returns whether it could. Copies run in the place of the original's code
 * and jump tables, whose pages may therefore never have been read. And a signal or another thread may come between
 * an access's entry and the access. */
static bool bring_in(uint64_t page, uint64_t type)
{
    if (type == ACCESS_STORE)
        return SYSTEM_CALL(__NR_madvise, page, PAGE_BYTES, MADV_POPULATE_WRITE) == 0;
    return type != ACCESS_PREFETCH && page_is_readable(page);
}

/* Looks up the batch, keeps the notes that tell something new, and returns their number. Until now, each note has
 * its access's type in the place of the physical address. Without privilege, the kernel gives page frame zero. */
static uint32_t look_up_batch(struct ring_header *ring, struct page_set *set)
{
    struct page_table table = {system_open("/proc/self/pagemap", O_RDONLY)};
    uint32_t kept = 0;
    for (struct page_note *note = set->batch; note < set->batch + set->batch_size; note++) {
        uint64_t next_page = note + 1 < set->batch + set->batch_size ? note[1].page : note->page;
        uint64_t entry = entry_of_page(&table, note->page, next_page);
        if (!(entry & IS_PRESENT) && bring_in(note->page, note->physical)) {
            table.count = 0;
            entry = entry_of_page(&table, note->page, next_page);
        }
        if (table.descriptor < 0 || ((entry & IS_PRESENT) && !(entry & PAGE_FRAME_MASK)))
            warn_of_privilege(ring);
        note->physical = (entry & IS_PRESENT) && (entry & PAGE_FRAME_MASK) ? (entry & PAGE_FRAME_MASK) * PAGE_BYTES
                                                                           : PAGE_UNAVAILABLE;
        if (remember(set, note))
            set->batch[kept++] = *note;
    }
    if (table.descriptor >= 0)
        system_close(table.descriptor);
    return kept;
}

static void write_batch(struct stream *stream, struct page_set *set)
{
    struct ring_header *ring = ((struct tracer *)stream->buffer)->ring;
    uint64_t size = set->batch_size ? look_up_batch(ring, set) * sizeof *set->batch : 0;
    set->batch_size = 0;
    if (!size || stream->dropped)
        return;
    int64_t descriptor = borrow_descriptor(stream, PAGES_SUFFIX);
    int64_t failure = descriptor < 0 ? descriptor : 0;
    if (!failure)
        failure = is_within_size_limit(system_file_size(descriptor) + size) ? write_all(descriptor, set->batch, size)
                                                                            : -EFBIG;
    return_descriptor(descriptor);
    if (failure)
        give_up_stream(stream, &ring->dropped, failure);
}

static void add_pages(struct stream *stream, uint64_t position, uint64_t address, uint64_t size, uint8_t type)
{
    struct page_set *set = ((struct tracer *)stream->buffer)->pages;
    for (uint64_t number = address / PAGE_BYTES; size && number <= (address + size - 1) / PAGE_BYTES; number++) {
        if (!add_known_page(&set->known, number * PAGE_BYTES, type == ACCESS_STORE))
            continue;
        set->batch[set->batch_size++] = (struct page_note){position, number * PAGE_BYTES, type};
        if (set->batch_size == BATCH_SIZE)
            write_batch(stream, set);
    }
}

/* Adds the pages that a `rep` instruction has gone over, from its register's values before and after. */
static void add_repeated(struct stream *stream, struct page_set *set, const struct trace_step *step, uint64_t position)
{
    uint64_t before = set->repeats[(set->repeat_depth - 1) % MAX_REPEATS][(step->base - TERM_FIRST_VALUE) % 3];
    uint64_t after = set->terms[step->base];
    uint64_t start = set->terms[step->segment] + (before < after ? before : after + step->size);
    if (set->repeat_depth && before - after + UINT32_MAX < 2 * (uint64_t)UINT32_MAX)
        add_pages(stream, position, start, before < after ? after - before : before - after, step->type);
}

static void add_run(struct stream *stream, struct page_set *set, const struct trace_run *run,
                    const struct trace_step *steps, uint64_t position)
{
    if (run->traits & RUN_STARTS_REPEAT)
        __builtin_memcpy(set->repeats[set->repeat_depth++ % MAX_REPEATS], &set->terms[TERM_FIRST_VALUE],
                         sizeof *set->repeats);
    for (const struct trace_step *step = steps; step < steps + run->step_count; step++) {
        if ((run->traits & RUN_ENDS_REPEAT) && step->type != ACCESS_FETCH)
            add_repeated(stream, set, step, position);
        else
            add_pages(stream, position, step_address(step, set->terms), step->size, step->type);
    }
    set->repeat_depth -= (run->traits & RUN_ENDS_REPEAT) && set->repeat_depth;
}

/* The constant addresses of known runs depend on the FS base, and on where their modules lie. */
static void change_context(struct page_set *set, uint64_t module_count, uint64_t fs_base)
{
    if (set->module_count != module_count || set->terms[TERM_FS] != fs_base)
        forget_known_pages(&set->known);
    set->module_count = module_count;
    set->terms[TERM_FS] = fs_base;
}

static void scan_entries(struct stream *stream, struct page_set *set, struct span buffer, size_t offset)
{
    struct run_finder finder = {0};
    for (uint32_t word; (word = entry_at(buffer, offset));) {
        uint64_t position = entry_position(buffer.address, offset);
        uint32_t number = word >> ENTRY_COUNT_BITS;
        for (size_t i = 0; i < ENTRY_MAX_VALUES; i++) /* a buffer has room behind its last entry */
            __builtin_memcpy(&set->terms[TERM_FIRST_VALUE + i], buffer.bytes + offset + sizeof word + 8 * i, 8);
        offset += entry_size(word);
        const struct trace_run *run = number < FIRST_RUN_NUMBER ? NULL : find_run(&finder, number);
        if (number == MARKER_CONTEXT)
            change_context(set, set->terms[TERM_FIRST_VALUE], set->terms[TERM_FIRST_VALUE + 1]);
        if (run) {
            set->terms[TERM_MODULE] = finder.module->start;
            add_run(stream, set, run, finder.steps + run->first_step, position);
            if (!(run->traits & (RUN_STARTS_REPEAT | RUN_ENDS_REPEAT)))
                add_known_run(&set->known, word, finder.steps + run->first_step, run->step_count, set->terms);
        }
        offset = pass_known_entries(&set->known, buffer, offset);
    }
}

/* The stream may be another thread's, which goes on logging behind its cursor. */
void translate_pages(struct stream *stream)
{
    struct tracer *tracer = stream->buffer;
    struct ring_header *ring = tracer->ring;
    if (!ring->owner.has_pages || stream->dropped ||
        (!tracer->pages && !(tracer->pages = map_memory(sizeof *tracer->pages))))
        return;
    struct page_set *set = tracer->pages;
    struct span buffer = {current_buffer_of(tracer), 0, ring->produced};
    buffer.size = (size_t)((const uint8_t *)__atomic_load_n(&stream->cursor, __ATOMIC_ACQUIRE) - buffer.bytes);
    if (!set->known.generation || set->epoch != shared_state()->epoch) {
        set->epoch = shared_state()->epoch;
        forget_known_pages(&set->known);
    }
    scan_entries(stream, set, buffer,
                 max_u64(ring->translated, entry_position(ring->produced, 0)) % entry_position(1, 0));
    write_batch(stream, set);
    ring->translated = entry_position(ring->produced, buffer.size);
}
