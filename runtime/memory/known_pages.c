/* The filter of pages and the cache of runs. pass_known_entries takes most of the time that --physical costs. */
#include "known_pages.h"

enum {
    PREFETCH_DISTANCE = 1024
};

/* What is added to the address of a write. It also leads half-way round the filter. */
#define STORE_BIAS ((UINT64_C(1) << 62) + (uint64_t)FILTER_SIZE / 2 * PAGE_BYTES)

static void forget_runs(struct known_pages *known)
{
    if (known->generation == UINT8_MAX)
        __builtin_memset(known->runs, 0, sizeof known->runs);
    known->generation = (uint8_t)(known->generation % UINT8_MAX + 1);
    known->step_count = 0;
}

void forget_known_pages(struct known_pages *known)
{
    if (known->generation)
        __builtin_memset(known->filter, 0, sizeof known->filter);
    forget_runs(known);
}

static bool add_to_filter(struct known_pages *known, uint64_t address)
{
    uint64_t *filtered = &known->filter[address / PAGE_BYTES % FILTER_SIZE];
    bool is_new = *filtered != address / PAGE_BYTES + 1;
    *filtered = address / PAGE_BYTES + 1;
    return is_new;
}

bool add_known_page(struct known_pages *known, uint64_t page, bool is_store)
{
    if (!is_store)
        return add_to_filter(known, page);
    add_to_filter(known, page);
    return add_to_filter(known, page + STORE_BIAS);
}

/* Runs that are neighbours in the code stay close together, for the processor's cache. */
static size_t bucket_of(uint32_t word)
{
    return (word >> ENTRY_COUNT_BITS) % MAX_KNOWN_RUNS;
}

static uint8_t offset_of_term(uint8_t term)
{
    return (uint8_t)(sizeof(uint32_t) + (size_t)(term - TERM_FIRST_VALUE) * sizeof(uint64_t));
}

/* A step with only an index takes that as its base too, and one with only a base has a scale of zero. */
static struct known_step prepare_step(const struct trace_step *step, const uint64_t terms[TERM_PLACES])
{
    bool has_base = step->base >= TERM_FIRST_VALUE;
    bool has_index = step->index >= TERM_FIRST_VALUE;
    uint64_t constant = (uint64_t)(int64_t)step->displacement + terms[step->segment] +
                        (has_base ? 0 : terms[step->base]) + (step->type == ACCESS_STORE ? STORE_BIAS : 0);
    return (struct known_step){constant, offset_of_term(has_base ? step->base : step->index),
                               offset_of_term(has_index ? step->index : step->base),
                               (uint16_t)(step->size - 1 + PAGE_BYTES),
                               has_index ? (1U << step->shift) - !has_base : 0};
}

void add_known_run(struct known_pages *known, uint32_t word, const struct trace_step *steps, uint32_t step_count,
                   const uint64_t terms[TERM_PLACES])
{
    struct known_run *run = &known->runs[bucket_of(word)];
    if (run->word == word && run->generation == known->generation)
        return;
    if (known->step_count + step_count >= MAX_KNOWN_STEPS)
        forget_runs(known);
    uint32_t end = known->step_count;
    for (const struct trace_step *step = steps; step < steps + step_count; step++) {
        if (step->base < TERM_FIRST_VALUE && step->index < TERM_FIRST_VALUE)
            continue;
        if (step->size > PAGE_BYTES)
            return;
        known->steps[end++] = prepare_step(step, terms);
    }
    *run = (struct known_run){word, (uint16_t)known->step_count, (uint8_t)(end - known->step_count), known->generation};
    known->step_count = end;
}

static uint64_t value_at(const uint8_t *entry, uint8_t offset)
{
    uint64_t value;
    __builtin_memcpy(&value, entry + offset, sizeof value);
    return value;
}

/* An access across two pages never passes, since its last byte is not in the page that the filter has for its first. */
static bool is_known_step(const struct known_pages *known, const struct known_step *step, const uint8_t *entry)
{
    uint64_t address = step->constant + value_at(entry, step->base) + value_at(entry, step->index) * step->scale;
    return known->filter[address / PAGE_BYTES % FILTER_SIZE] == (address + step->reach) / PAGE_BYTES;
}

size_t pass_known_entries(const struct known_pages *known, struct span buffer, size_t offset)
{
    const uint8_t generation = known->generation;
    const uint8_t *entry = buffer.bytes + offset;
    for (uint32_t word; entry < buffer.bytes + buffer.size; entry += entry_size(word)) {
        __builtin_memcpy(&word, entry, sizeof word);
        const struct known_run *run = &known->runs[bucket_of(word)];
        if (run->word != word || run->generation != generation)
            break;
        __builtin_prefetch(entry + PREFETCH_DISTANCE);
        const struct known_step *step = known->steps + run->first_step;
        for (const struct known_step *end = step + run->step_count; step < end; step++)
            if (!is_known_step(known, step, entry))
                return (size_t)(entry - buffer.bytes);
    }
    return (size_t)(entry - buffer.bytes);
}
