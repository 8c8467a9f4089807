/* An entry of the cache is the instrumented file before it is bound to a run, followed by what else instrumenting
 * gave: the outcome in this file of each pattern of the selection, and a struct trailer. A
 * new entry is used in the same way as one that was found. */
#include "jobs/record/cached.h"

#include "base/files/file_cache.h"
#include "base/numbers.h"
#include "jobs/record/cache_key.h"
#include "recording/memory/memory_format.h"

enum {
    RUN_NUMBER_STEP = 1 << 18
};

struct trailer {
    uint64_t config;                 /* as in struct instrument_summary */
    uint64_t functions_instrumented; /* with the imports */
    uint64_t next_run_number;
};

/* A file's run numbers are part of its code. While numbers are plentiful, each file starts at a round one, so that a
 * rebuilt program leaves the numbers of its libraries as they were. */
static void round_run_number(uint32_t *number)
{
    if (number && *number < ENTRY_NUMBER_LIMIT / 4)
        *number = (uint32_t)align_up(*number, RUN_NUMBER_STEP);
}

/* Appends the outcomes of the patterns so far, and starts them afresh. */
static void take_outcomes(struct selection *selection, byte_buffer *outcomes)
{
    vector_for_each (pattern, &selection->patterns) {
        buffer_append(outcomes, &pattern->outcome, sizeof pattern->outcome);
        pattern->outcome = (struct pattern_outcome){0};
    }
}

static void add_outcomes(struct selection *selection, struct span outcomes)
{
    struct cursor cursor = cursor_over(outcomes);
    struct pattern_outcome outcome;
    vector_for_each (pattern, &selection->patterns)
        if (cursor_read(&cursor, &outcome, sizeof outcome))
            outcome_add(&pattern->outcome, &outcome);
}

static struct error *make_entry(const struct image *image, const struct program *program,
                                const struct instrument_options *options, byte_buffer *entry)
{
    struct instrument_summary summary;
    byte_buffer earlier = {0};
    take_outcomes(options->selection, &earlier);
    struct error *error = program ? instrument_program(program, options, entry, &summary)
                                  : instrument_image(image, options, entry, &summary);
    if (!error) {
        const struct trailer trailer = {summary.config, summary.functions_instrumented + summary.imports,
                                        options->next_run_number ? *options->next_run_number : 0};
        take_outcomes(options->selection, entry);
        buffer_append(entry, &trailer, sizeof trailer);
    }
    add_outcomes(options->selection, buffer_span(&earlier, 0));
    vector_deinit(&earlier);
    return error;
}

static struct error *find_or_make_entry(const struct image *image, const struct program *program,
                                        const struct instrument_options *options, byte_buffer *entry)
{
    struct file_cache cache;
    struct sha256 key;
    struct error *error = NULL;
    bool is_cached = file_cache_open(&cache) && make_cache_key(image, options, &key);
    if (!is_cached || !file_cache_find(&cache, &key, entry)) {
        error = make_entry(image, program, options, entry);
        if (!error && is_cached)
            file_cache_add(&cache, &key, buffer_span(entry, 0));
    }
    file_cache_close(&cache);
    return error;
}

static struct error *use_entry(struct stand_ins *stand_ins, const struct image *image,
                               const struct instrument_options *options, byte_buffer *entry)
{
    struct trailer trailer;
    struct cursor cursor = cursor_over(buffer_span(entry, 0));
    size_t outcomes_size = options->selection->patterns.count * sizeof(struct pattern_outcome);
    entry->count = cursor_take(&cursor, entry->count - outcomes_size - sizeof trailer).size;
    struct span outcomes = cursor_take(&cursor, outcomes_size);
    if (!cursor_read(&cursor, &trailer, sizeof trailer))
        return error_create("%s: its entry in the cache is damaged; set " CACHE_SIZE_VARIABLE "=0", image->path);
    add_outcomes(options->selection, outcomes);
    if (options->next_run_number)
        *options->next_run_number = (uint32_t)trailer.next_run_number;
    if (!trailer.functions_instrumented && !options->is_named)
        return NULL;
    TRY(instrument_bind(options, trailer.config, entry));
    return stand_ins_add(stand_ins, image, buffer_span(entry, 0));
}

struct error *add_instrumented_stand_in(struct stand_ins *stand_ins, const struct image *image,
                                        const struct program *program, const struct instrument_options *options)
{
    byte_buffer entry = {0};
    round_run_number(options->next_run_number);
    struct error *error = find_or_make_entry(image, program, options, &entry);
    if (!error)
        error = use_entry(stand_ins, image, options, &entry);
    vector_deinit(&entry);
    return error;
}
