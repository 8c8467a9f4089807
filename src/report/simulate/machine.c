/* Runs records through the simulated machine. There are three paths, from fast to general: take_records handles hits
 * that the hints find, use_one_line handles plain misses, and take_slowly handles everything else. */
#include "report/simulate/machine.h"

#include "base/memory.h"
#include "base/numbers.h"

const struct machine_options default_machine = {
    .shapes = {[LEVEL_L1I] = {32 << 10, 8, 64},
               [LEVEL_L1D] = {32 << 10, 8, 64},
               [LEVEL_LL] = {8 << 20, 16, 64},
               [LEVEL_ITLB] = {32 << 12, 32, PAGE_BYTES},
               [LEVEL_DTLB] = {32 << 12, 32, PAGE_BYTES},
               [LEVEL_STLB] = {1024 << 12, 4, PAGE_BYTES}},
    .cores = 4,
};

/* An access as it passes through one core's levels. */
struct access {
    struct machine *machine;
    struct core *core;
    uint32_t reached; /* a bit for each enum level that it came to */
    struct miss miss;
};

struct machine *machine_create(const struct machine_options *options)
{
    struct machine *machine = allocate(1, sizeof *machine);
    machine->options = *options;
    machine->warm_up_left = options->warm_up;
    machine->shortest_line = PAGE_BYTES;
    for (const struct cache_shape *shape = options->shapes; shape < options->shapes + LEVELS; shape++)
        machine->shortest_line = min_u64(machine->shortest_line, shape->size ? shape->line : PAGE_BYTES);
    cache_init(options->shapes[LEVEL_LL], true, &machine->last_level);
    return machine;
}

void machine_destroy(struct machine *machine)
{
    vector_for_each (core, &machine->cores)
        for (size_t level = 0; level < COUNT_OF(core->caches); level++)
            cache_deinit(&core->caches[level]);
    cache_deinit(&machine->last_level);
    vector_deinit(&machine->cores);
    vector_deinit(&machine->steps);
    map_deinit(&machine->core_numbers);
    map_deinit(&machine->page_frames);
    vector_deinit(&machine->step_places);
    vector_deinit(&machine->observers);
    free(machine);
}

void machine_observe(struct machine *machine, struct machine_observer observer)
{
    vector_push(&machine->observers, observer);
}

static struct core *core_of(struct machine *machine, const struct memory_thread *thread)
{
    uint64_t *number = map_at(&machine->core_numbers, thread->number);
    if (!*number)
        *number = (machine->core_numbers.count - 1) % machine->options.cores + 1;
    if (*number > machine->cores.count) {
        struct core core;
        for (size_t level = 0; level < COUNT_OF(core.caches); level++)
            cache_init(machine->options.shapes[level], !is_tlb(level), &core.caches[level]);
        vector_push(&machine->cores, core);
    }
    return &machine->cores.items[*number - 1];
}

/* Translates a virtual address. A page whose page frame is not known keeps its virtual address, which cannot equal a
 * physical one; see address_space_of. */
static inline uint64_t physical_of(struct machine *machine, uint64_t address)
{
    uint64_t page = address / PAGE_BYTES;
    struct translation *recent = &machine->recent[page % RECENT_TRANSLATIONS];
    if (recent->page_plus_one != page + 1) {
        recent->page_plus_one = page + 1;
        if (!map_find(&machine->page_frames, page, &recent->physical))
            recent->physical = page * PAGE_BYTES;
    }
    return recent->physical + address % PAGE_BYTES;
}

static void map_page(struct machine *machine, uint64_t address, uint64_t physical)
{
    machine->counts.pages++;
    machine->counts.unavailable_pages += physical == PAGE_UNAVAILABLE;
    if (physical != PAGE_UNAVAILABLE)
        *map_at(&machine->page_frames, address / PAGE_BYTES) = physical;
    machine->recent[address / PAGE_BYTES % RECENT_TRANSLATIONS].page_plus_one = 0;
}

static struct cache *cache_at(const struct access *access, enum level level)
{
    return level == LEVEL_LL ? &access->machine->last_level : &access->core->caches[level];
}

/* The level that a miss goes to next, skipping one that the machine lacks; LEVELS if there is none. */
static enum level level_below(const struct access *access, enum level level)
{
    static const enum level below[LEVELS] = {LEVEL_L2, LEVEL_L2, LEVEL_STLB, LEVEL_STLB, LEVEL_LL, LEVELS, LEVELS};
    enum level next = below[level];
    return next == LEVELS || cache_at(access, next)->entries ? next : below[next];
}

/* Notes that the other cores no longer have this line to themselves. */
static void share_line(const struct access *access, uint64_t address)
{
    vector_for_each (other, &access->machine->cores) {
        const struct cache *cache = &other->caches[LEVEL_L1D];
        struct cache_entry *entry = other == access->core ? NULL : cache_find(cache, address >> cache->line_bits);
        if (entry)
            entry->is_owned = false;
    }
}

/* Prepares for a store, by removing the line from all other cores, unless this core owns it already. */
static void own_line(const struct access *access, uint64_t line)
{
    const struct cache *own = &access->core->caches[LEVEL_L1D];
    bool *is_owned = &cache_guess(own, line)->is_owned;
    static const enum level levels[] = {LEVEL_L1I, LEVEL_L1D, LEVEL_L2};
    vector_for_each (other, &access->machine->cores) {
        bool was_there = false;
        for (size_t i = 0; !*is_owned && other != access->core && i < COUNT_OF(levels); i++)
            was_there |=
                cache_invalidate(&other->caches[levels[i]], line << own->line_bits, UINT64_C(1) << own->line_bits);
        access->machine->counts.invalidations += was_there;
    }
    *is_owned = true;
}

static void note_miss(struct access *access, enum level level, const struct cache *cache)
{
    if (!(access->miss.levels >> level & 1))
        access->miss.kinds[level] = (uint8_t)cache->last_miss;
    access->miss.levels |= (uint8_t)(1U << level);
}

/* Accesses the bytes from `first` to `last`, inclusive, at one level, and passes each line that misses to the next. */
static void use_level(struct access *access, enum level level, uint64_t first, uint64_t last, bool is_store)
{
    struct machine *machine = access->machine;
    struct cache *cache = cache_at(access, level);
    uint64_t line_size = UINT64_C(1) << cache->line_bits;
    access->reached |= 1U << level;
    for (uint64_t line = first >> cache->line_bits; line <= last >> cache->line_bits; line++) {
        bool is_hit = cache_use(cache, line, machine->options.policy, ++machine->now);
        uint64_t start = line << cache->line_bits;
        if (is_store && machine->cores.count > 1)
            own_line(access, line);
        if (is_hit)
            continue;
        note_miss(access, level, cache);
        if (level <= LEVEL_L1D && machine->cores.count > 1)
            share_line(access, start);
        if (level_below(access, level) != LEVELS)
            use_level(access, level_below(access, level), max_u64(first, start), min_u64(last, start + line_size - 1),
                      false);
    }
}

static void prefetch(struct machine *machine, struct core *core, uint64_t address)
{
    struct access access = {machine, core};
    if (cache_find(&core->caches[LEVEL_L1D], address >> core->caches[LEVEL_L1D].line_bits))
        return;
    use_level(&access, LEVEL_L1D, address, address, false);
    machine->counts.prefetches++;
}

static struct miss_counts *counts_of_step(struct machine *machine, uint32_t step)
{
    while (machine->step_places.count <= step)
        vector_push(&machine->step_places, 0);
    uint32_t *place = &machine->step_places.items[step];
    if (!*place) {
        vector_push(&machine->steps, (struct step_misses){step});
        *place = (uint32_t)machine->steps.count;
    }
    return &machine->steps.items[*place - 1].counts;
}

/* Counts the lower levels that an access has reached, and lists its miss in the batch. */
static void count_access(const struct access *access, const struct trace_record *record)
{
    struct machine *machine = access->machine;
    for (enum level level = LEVEL_L2; level < LEVELS; level++)
        machine->counts.accesses[level] += access->reached >> level & 1;
    struct miss *miss = &machine->batch.misses[machine->batch.miss_count++];
    *miss = access->miss;
    miss->step = record->step;
    miss->record = (uint16_t)(record - machine->batch.trace->records);
    miss->is_write = record->type == ACCESS_STORE;
}

/* The steps' counts are too many for the real caches. In a loop of their own, the waits for them overlap. */
static void count_misses(struct machine *machine)
{
    const struct miss *misses = machine->batch.misses;
    const struct miss *end = misses + machine->batch.miss_count;
    for (const struct miss *miss = misses; miss < end; miss++) {
        const struct miss_counts *counts = counts_of_step(machine, miss->step);
        __builtin_prefetch(&counts->levels[__builtin_ctz(miss->levels)]);
        __builtin_prefetch(&counts->levels[31 - __builtin_clz(miss->levels)]);
    }
    for (const struct miss *miss = misses; miss < end; miss++) {
        miss_counts_add(&machine->counts.misses, miss);
        miss_counts_add(counts_of_step(machine, miss->step), miss);
    }
}

static void access_memory(struct machine *machine, struct core *core, const struct trace_record *record,
                          uint64_t address)
{
    const struct machine_options *options = &machine->options;
    struct access access = {machine, core};
    uint32_t side = record->type != ACCESS_FETCH;
    uint64_t last = address + min_u64(max_u64(record->size, 1) - 1, ~address);
    use_level(&access, LEVEL_ITLB + side, address, last, false);
    uint64_t place = address;
    for (uint64_t start = address, end = 0; end != last; start = end + 1) {
        end = options->is_physical ? min_u64(last, start | (PAGE_BYTES - 1)) : last;
        place = options->is_physical ? physical_of(machine, start) + (end - start) : end;
        use_level(&access, LEVEL_L1I + side, place - (end - start), place, record->type == ACCESS_STORE);
    }
    if (access.miss.levels)
        count_access(&access, record);
    uint64_t next = place + options->shapes[LEVEL_L1D].line;
    if (options->prefetches_next_line && (access.miss.levels >> LEVEL_L1D & 1) &&
        next / PAGE_BYTES == place / PAGE_BYTES)
        prefetch(machine, core, next);
}

/* Goes down from a first level until one has the address. */
static inline void use_levels(struct access *access, enum level level, uint64_t address)
{
    for (; level != LEVELS; level = level_below(access, level)) {
        struct cache *cache = cache_at(access, level);
        access->reached |= 1U << level;
        if (cache_use(cache, address >> cache->line_bits, POLICY_LRU, ++access->machine->now))
            break;
        note_miss(access, level, cache);
    }
}

/* Handles the usual miss: the access lies in one line, and the machine is plain; see take_records. Inlined, it
 * would take registers from the loop there. */
__attribute__((noinline)) static void use_one_line(struct machine *machine, struct core *core,
                                                   const struct trace_record *record, uint64_t address)
{
    struct access access = {machine, core};
    const struct cache *last_level = &machine->last_level;
    uint32_t side = record->type != ACCESS_FETCH;
    /* The last level's entries are too many for the real caches. */
    __builtin_prefetch(cache_guess(last_level, address >> last_level->line_bits));
    use_levels(&access, LEVEL_ITLB + side, address);
    use_levels(&access, LEVEL_L1I + side, address);
    if (access.miss.levels)
        count_access(&access, record);
}

static void take_slowly(struct machine *machine, struct core *core, const struct trace_batch *batch,
                        const struct trace_record *record)
{
    uint64_t address = record->address ^ address_space_of(batch->thread);
    if (record->type <= ACCESS_STORE)
        access_memory(machine, core, record, address);
    else if (record->type == ACCESS_PREFETCH)
        prefetch(machine, core, machine->options.is_physical ? physical_of(machine, address) : address);
    else if (record->type == RECORD_PAGE)
        map_page(machine, address, batch->physicals.items[record->step]);
    machine->counts.gaps += record->type == RECORD_GAP || record->type == ACCESS_UNKNOWN;
}

/* Simulates the batch's records from `first` up to `end`. Nearly every access hits where the hints say. That case has
 * no branch on the record's type, which no processor could predict.
 *
 * `is_plain` is a constant at each call, so that the compiler makes a faster copy for the usual machine: LRU, virtual
 * addresses, no prefetcher, and one core in use. */
__attribute__((always_inline)) static inline void take_records(struct machine *machine, const struct trace_batch *batch,
                                                               size_t first, size_t end, bool is_plain)
{
    struct core *core = core_of(machine, batch->thread);
    const enum policy policy = is_plain ? POLICY_LRU : machine->options.policy;
    const bool is_physical = !is_plain && machine->options.is_physical;
    const bool is_shared = !is_plain && machine->cores.count > 1;
    const uint64_t space = address_space_of(batch->thread);
    uint64_t now = machine->now;
    uint64_t fetches = 0;
    uint64_t markers = 0;
    for (const struct trace_record *record = batch->records + first; record < batch->records + end; record++) {
        const struct cache *cache = &core->caches[LEVEL_L1I + (record->type != ACCESS_FETCH)];
        const struct cache *tlb = cache + (LEVEL_ITLB - LEVEL_L1I);
        uint64_t address = record->address ^ space;
        uint64_t place = is_physical ? physical_of(machine, address) : address;
        uint64_t page = address >> tlb->line_bits;
        struct cache_entry *entry = cache_guess(cache, place >> cache->line_bits);
        struct cache_entry *mapping = cache_guess(tlb, page);
        bool must_own = is_shared && (record->type == ACCESS_STORE) > entry->is_owned;
        fetches += record->type == ACCESS_FETCH;
        if (record->type <= ACCESS_STORE && entry->line == (place + record->size - 1) >> cache->line_bits &&
            entry->line == place >> cache->line_bits && mapping->line == page && !must_own) {
            cache_touch(entry, policy, ++now);
            cache_touch_shadow(cache, entry, policy, now);
            cache_touch(mapping, policy, now);
            continue;
        }
        markers += record->type > ACCESS_STORE;
        machine->now = now;
        if (is_plain && record->type <= ACCESS_STORE &&
            (address ^ (address + record->size - 1)) < machine->shortest_line)
            use_one_line(machine, core, record, address);
        else
            take_slowly(machine, core, batch, record);
        now = machine->now;
    }
    machine->now = now;
    uint64_t *accesses = machine->counts.accesses;
    accesses[LEVEL_ITLB] = accesses[LEVEL_L1I] += fetches;
    accesses[LEVEL_DTLB] = accesses[LEVEL_L1D] += end - first - fetches - markers;
}

/* Simulates the records that still belong to the warm-up, and then resets the counts. Returns how many it took. */
static size_t warm_up(struct machine *machine, const struct trace_batch *batch)
{
    size_t count = 0;
    for (; count < batch->count && (machine->warm_up_left > 0 || batch->records[count].type != ACCESS_FETCH); count++)
        machine->warm_up_left -= batch->records[count].type == ACCESS_FETCH;
    take_records(machine, batch, 0, count, false);
    machine->counts =
        (struct machine_counts){.pages = machine->counts.pages, .unavailable_pages = machine->counts.unavailable_pages};
    machine->batch.miss_count = 0;
    return count;
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct machine *machine = context;
    machine->batch.trace = batch;
    machine->batch.miss_count = 0;
    size_t first = machine->options.warm_up && !machine->counts.accesses[LEVEL_L1I] ? warm_up(machine, batch) : 0;
    core_of(machine, batch->thread);
    machine->counts.accesses[LEVEL_L1I] += batch->merged_fetches;
    if (machine->options.policy == POLICY_LRU && !machine->options.is_physical &&
        !machine->options.prefetches_next_line && machine->cores.count == 1)
        take_records(machine, batch, first, batch->count, true);
    else
        take_records(machine, batch, first, batch->count, false);
    count_misses(machine);
    machine->batch.first_counted = first;
    vector_for_each (observer, &machine->observers)
        observer->take(observer->context, &machine->batch);
    return true;
}

/* To fetch again from the line that was just fetched from changes no cache, so the decoder may merge such fetches. It
 * may not under LFU, which counts uses, or with a warm-up, which counts instructions. */
struct trace_sink machine_sink(struct machine *machine)
{
    const struct machine_options *options = &machine->options;
    bool counts_each = options->policy == POLICY_LFU || options->warm_up;
    bool wants_data = false;
    vector_for_each (observer, &machine->observers) {
        counts_each |= observer->needs_each_fetch;
        wants_data |= observer->wants_data;
    }
    return (struct trace_sink){machine, take_batch, counts_each ? 0 : machine->shortest_line, wants_data};
}
