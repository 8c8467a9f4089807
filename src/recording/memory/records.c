/* Expands entries into records. There are two paths. The general one looks up an entry's run, checks for a gap, and
 * handles markers, `rep` instructions, windows and page notes. It leaves its result in the run cache, from which
 * put_cached_entries then expands nearly all entries in one tight loop. */
#include "recording/memory/records.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"
#include "recording/memory/data_records.h"

#include <string.h>

enum {
    NOTES_AT_ONCE = 2048
};

/* No `rep` instruction goes further than the address space. */
#define MAX_ROUNDS (UINT64_C(1) << 40)

/* The end of a run, which tells where control may go next without a gap. */
struct run_exit {
    const struct trace_run *run;    /* NULL if control may go anywhere */
    const struct trace_step *fetch; /* of its last instruction */
    uint64_t module_start;
};

static void flush_batch(struct record_output *output)
{
    if ((output->batch.count || output->batch.merged_fetches) && !output->is_stopped)
        output->is_stopped = !output->sink.take(output->sink.context, &output->batch);
    output->batch.count = output->batch.physicals.count = output->batch.merged_fetches = 0;
}

void record_output_deinit(struct record_output *output)
{
    vector_deinit(&output->batch.physicals);
    run_cache_deinit(&output->cache);
}

struct trace_record *add_records(struct record_output *output, size_t count)
{
    if (output->batch.count + count > BATCH_RECORDS)
        flush_batch(output);
    output->batch.count += count;
    return output->batch.records + output->batch.count - count;
}

static void put_page(struct record_output *output, uint64_t page, uint64_t physical)
{
    struct trace_record *record = add_records(output, 1);
    *record = (struct trace_record){page, (uint32_t)output->batch.physicals.count, .type = RECORD_PAGE};
    vector_push(&output->batch.physicals, physical);
}

/* Replaces the decoder's notes by the next ones in the file of pages, up to the position `end`. */
static struct error *read_notes(struct trace_decoder *decoder, uint64_t end)
{
    byte_buffer bytes = {0};
    struct error *error = NULL;
    decoder->notes.count = decoder->next_note = 0;
    for (bool has_more = decoder->thread->owner.has_pages; has_more && !error;) {
        struct page_note note;
        error = memory_thread_read(decoder->thread, PAGES_SUFFIX, decoder->notes_read * sizeof note,
                                   NOTES_AT_ONCE * sizeof note, &bytes);
        struct cursor cursor = cursor_over(buffer_span(&bytes, 0));
        for (; cursor_read(&cursor, &note, sizeof note) && note.position < end; decoder->notes_read++)
            vector_push(&decoder->notes, note);
        has_more = cursor.failed && bytes.count == NOTES_AT_ONCE * sizeof note;
    }
    vector_deinit(&bytes);
    return error;
}

/* Emits the page notes that are due at this position. Returns the position of the next note, or UINT64_MAX. */
static uint64_t put_notes(struct trace_decoder *decoder, uint64_t position)
{
    for (; decoder->next_note < decoder->notes.count; decoder->next_note++) {
        const struct page_note *note = &decoder->notes.items[decoder->next_note];
        if (note->position > position)
            return note->position;
        put_page(decoder->output, note->page, note->physical);
    }
    return UINT64_MAX;
}

/* Fills `noted_pages`, once, with every page that has a note in the thread's file. */
static struct error *recall_pages(struct trace_decoder *decoder)
{
    struct trace_decoder all = {.thread = decoder->thread};
    struct error *error = decoder->noted_pages.count ? NULL : read_notes(&all, UINT64_MAX);
    vector_for_each (note, &all.notes)
        *map_at(&decoder->noted_pages, note->page / PAGE_BYTES) = true;
    vector_deinit(&all.notes);
    return error;
}

static struct trace_record record_of_step(const struct trace_decoder *decoder, const struct trace_step *step)
{
    const struct memory_module *module = decoder->module;
    return (struct trace_record){step_address(step, decoder->terms),
                                 module->first_step + (uint32_t)(step - module->code.steps), step->size, step->type,
                                 step->flow};
}

/* Emits a step's record. `lacks_notes` is set for the last entries of a killed thread, whose pages were never looked
 * up. Each new page then gets a record that says that its physical address is unavailable. */
static void put_step(struct trace_decoder *decoder, const struct trace_step *step, bool lacks_notes)
{
    struct trace_record record = record_of_step(decoder, step);
    uint64_t last_page = (record.address + record.size - 1) / PAGE_BYTES;
    for (uint64_t page = record.address / PAGE_BYTES; lacks_notes && record.size && page <= last_page; page++)
        if (!(*map_at(&decoder->noted_pages, page))++)
            put_page(decoder->output, page * PAGE_BYTES, PAGE_UNAVAILABLE);
    *add_records(decoder->output, 1) = record;
}

/* Whether untraced code must have run between `exit` and `run`, since the last instruction cannot lead there.
 * `possible` gets a bit for each enum fetch_flow that could. */
static bool is_gap(struct run_exit exit, const struct trace_run *run, const struct trace_step *steps)
{
    if (!exit.run || !run->step_count)
        return false;
    const struct trace_step *fetch = exit.fetch;
    uint32_t start = (uint32_t)steps->displacement;
    uint32_t flow = fetch->flow;
    bool falls = start == (uint32_t)fetch->displacement + fetch->size;
    bool is_anywhere = (exit.run->traits & RUN_SWITCHES_STACK) != 0;
    bool is_entry = (run->traits & RUN_IS_ENTRY) != 0;
    bool follows_call = (run->traits & RUN_FOLLOWS_CALL) != 0;
    bool is_label = (run->traits & RUN_IS_JUMP_TARGET) != 0;
    uint32_t possible =
        (uint32_t)falls * (1U << FETCH_PLAIN | 1U << FETCH_BRANCH) |
        (uint32_t)(start == exit.run->target) * (1U << FETCH_JUMP | 1U << FETCH_BRANCH | 1U << FETCH_CALL) |
        (uint32_t)is_entry << FETCH_INDIRECT_CALL |
        (uint32_t)(is_entry | is_label | is_anywhere | !follows_call) << FETCH_INDIRECT_JUMP |
        (uint32_t)(follows_call | is_anywhere) << FETCH_RETURN | 1U << FETCH_SYSTEM_CALL;
    return !(possible >> flow & 1);
}

static const struct trace_step *steps_of(const struct trace_decoder *decoder, const struct trace_run *run)
{
    return decoder->module->code.steps + run->first_step;
}

static const struct trace_run *find_run(struct trace_decoder *decoder, uint32_t number)
{
    if (!decoder->module || number - decoder->module->code.first_number >= decoder->module->code.run_count) {
        const struct placed_module *placed = module_of_run(decoder->thread->process, decoder->module_count, number);
        if (!placed)
            return NULL;
        decoder->module = placed->module;
        decoder->terms[TERM_MODULE] = placed->start;
    }
    return &decoder->module->code.runs[number - decoder->module->code.first_number];
}

/* The run of the allocator event with this number; NULL if the number is that of no event. */
static const struct trace_run *find_event(struct trace_decoder *decoder, uint32_t number)
{
    const struct trace_run *run = number & ALLOCATOR_EVENT_BIT ? find_run(decoder, number - ALLOCATOR_EVENT_BIT) : NULL;
    return run && run->event ? run : NULL;
}

static struct run_exit exit_of_previous(struct trace_decoder *decoder)
{
    const struct trace_run *run = find_run(decoder, decoder->previous_number);
    if (!run || !run->step_count)
        return (struct run_exit){0};
    return (struct run_exit){run, steps_of(decoder, run) + run->last_fetch, decoder->terms[TERM_MODULE]};
}

/* The steps that a run gives this time: those from `first` up to `repeated` once, and then those from `repeated` up to
 * `end` for each of `rounds`. */
struct expansion {
    const struct trace_step *first;
    const struct trace_step *repeated;
    const struct trace_step *end;
    uint64_t rounds;
    const uint64_t *before; /* rcx, rsi and rdi before a `rep` instruction */
};

static struct expansion expand(struct trace_decoder *decoder, const struct trace_run *run)
{
    const uint64_t *values = &decoder->terms[TERM_FIRST_VALUE];
    const struct trace_step *steps = steps_of(decoder, run);
    struct expansion expansion = {steps, steps + run->step_count, steps + run->step_count};
    if (run->traits & RUN_STARTS_REPEAT) {
        memcpy(decoder->repeats[decoder->repeat_depth++ % MAX_OPEN_REPEATS], values, sizeof *decoder->repeats);
    } else if (run->traits & RUN_ENDS_REPEAT) {
        expansion.repeated = steps + 1;
        expansion.before =
            decoder->repeat_depth ? decoder->repeats[--decoder->repeat_depth % MAX_OPEN_REPEATS] : values;
        expansion.rounds = expansion.before[0] - values[0] < MAX_ROUNDS ? expansion.before[0] - values[0] : 0;
    } else if (decoder->kept_range[1]) {
        uint64_t fetches = 0;
        expansion.repeated = steps;
        for (const struct trace_step *step = steps; step < expansion.end; step++) {
            fetches += step->type == ACCESS_FETCH;
            expansion.first += fetches <= decoder->kept_range[0];
            expansion.repeated += fetches <= max_u64(decoder->kept_range[0], decoder->kept_range[1]);
        }
    }
    decoder->kept_range[0] = decoder->kept_range[1] = 0;
    return expansion;
}

static void put_steps(struct trace_decoder *decoder, const struct trace_run *run, bool lacks_notes)
{
    struct expansion expansion = expand(decoder, run);
    for (const struct trace_step *step = expansion.first; step < expansion.repeated; step++)
        put_step(decoder, step, lacks_notes);
    if (!expansion.rounds)
        return;
    uint64_t *values = &decoder->terms[TERM_FIRST_VALUE];
    uint64_t strides[3];
    for (size_t i = 1; i < 3; i++) {
        strides[i] = (uint64_t)((int64_t)(values[i] - expansion.before[i]) / (int64_t)expansion.rounds);
        values[i] = expansion.before[i];
    }
    for (; expansion.rounds && !decoder->output->is_stopped; expansion.rounds--) {
        for (const struct trace_step *step = expansion.repeated; step < expansion.end; step++)
            put_step(decoder, step, lacks_notes);
        values[1] += strides[1];
        values[2] += strides[2];
    }
}

static struct error *damaged(const struct trace_decoder *decoder)
{
    return memory_thread_error(decoder->thread, TRACE_SUFFIX, recording_file_is_damaged());
}

/* What the decoder finds when it comes to an entry's run. */
struct arrival {
    const struct trace_run *run; /* NULL if no module has a run of that number */
    bool follows_gap;
};

/* Looks up a run and checks for a gap before it. If there is none, and the run is no half of a `rep` instruction, it is
 * added to the run cache. */
static struct arrival arrive_at(struct trace_decoder *decoder, uint32_t number)
{
    const struct run_exit exit = exit_of_previous(decoder);
    const struct trace_run *run = find_run(decoder, number);
    if (!run)
        return (struct arrival){0};
    const struct placed_steps steps = {steps_of(decoder, run), run->step_count,
                                       decoder->module->first_step + run->first_step, decoder->terms[TERM_MODULE]};
    bool follows_gap = is_gap(exit, run, steps.steps);
    bool is_plain = exit.run && !(run->traits & (RUN_STARTS_REPEAT | RUN_ENDS_REPEAT));
    if (is_plain && !decoder->output->sink.take)
        run_cache_add_count(&decoder->output->cache, decoder->previous_number, number, run->step_count + follows_gap);
    else if (is_plain && !follows_gap)
        run_cache_add(&decoder->output->cache, decoder->previous_number, number, steps,
                      exit.module_start + (uint32_t)exit.fetch->displacement + exit.fetch->size,
                      decoder->output->sink.merged_line);
    if (run->step_count)
        decoder->previous_number = number;
    return (struct arrival){run, follows_gap};
}

static struct error *change_context(struct trace_decoder *decoder, uint64_t module_count)
{
    struct memory_process *process = decoder->thread->process;
    if (module_count > process->modules.count)
        TRY(memory_process_update(decoder->output->recording, process));
    if (module_count > process->modules.count)
        return damaged(decoder);
    if (module_count == decoder->module_count)
        return NULL;
    decoder->module = NULL;
    decoder->module_count = module_count;
    run_cache_use_for(&decoder->output->cache, process, module_count);
    return NULL;
}

/* Applies a marker to the decoder, and gives its record. For a marker that has none, the type is RECORD_TYPES. */
static struct error *take_marker(struct trace_decoder *decoder, uint32_t number, struct trace_record *record)
{
    const uint64_t *values = &decoder->terms[TERM_FIRST_VALUE];
    *record = (struct trace_record){.type = RECORD_TYPES};
    switch (number) {
    case MARKER_TIME:
        decoder->time = values[0];
        *record = (struct trace_record){decoder->thread->process->header.start_time + values[0], (uint32_t)values[1],
                                        .type = RECORD_TIME};
        return NULL;
    case MARKER_SIGNAL:
        decoder->previous_number = 0;
        record->type = RECORD_SIGNAL;
        return NULL;
    case MARKER_GAP:
        decoder->previous_number = 0;
        *record = (struct trace_record){.step = 1, .type = RECORD_GAP};
        return NULL;
    case MARKER_WITHIN:
    case MARKER_STACK:
    case MARKER_RETURN:
        return NULL;
    case MARKER_CUT_RUN:
        memcpy(decoder->kept_range, values, sizeof decoder->kept_range);
        return NULL;
    case MARKER_CONTEXT:
        decoder->terms[TERM_FS] = values[1];
        return change_context(decoder, values[0]);
    case MARKER_STACK_RANGE:
    case MARKER_STORED_POINTER:
        return NULL;
    default:
        return damaged(decoder);
    }
}

static void load_values(struct trace_decoder *decoder, const uint8_t *values, size_t count)
{
    memcpy(&decoder->terms[TERM_FIRST_VALUE], values, count * sizeof(uint64_t));
}

static struct error *put_marker(struct trace_decoder *decoder, uint32_t number)
{
    struct trace_record record;
    size_t known_modules = decoder->module_count;
    uint64_t known_fs_base = decoder->terms[TERM_FS];
    TRY(take_marker(decoder, number, &record));
    put_data_notices(decoder, number, known_modules, known_fs_base);
    if (record.type != RECORD_TYPES)
        *add_records(decoder->output, 1) = record;
    return NULL;
}

/* Counts an entry that no module describes as lost. Such entries come from a file that could not record, and could not
 * switch to its code without probes either. Returns whether this entry opens a gap. */
static bool pass_unknown_run(struct trace_decoder *decoder)
{
    bool opens_gap = decoder->previous_number;
    decoder->previous_number = 0;
    decoder->kept_range[0] = decoder->kept_range[1] = 0;
    decoder->output->recording->lost++;
    return opens_gap;
}

static struct error *put_run(struct trace_decoder *decoder, uint32_t number, bool lacks_notes)
{
    if (lacks_notes)
        TRY(recall_pages(decoder));
    struct arrival arrival = arrive_at(decoder, number);
    if (arrival.run ? arrival.follows_gap : pass_unknown_run(decoder))
        *add_records(decoder->output, 1) = (struct trace_record){.type = RECORD_GAP};
    if (arrival.run)
        put_steps(decoder, arrival.run, lacks_notes);
    return NULL;
}

/* The fast path: expands entries for as long as they are in the run cache and start before `end`. Returns the offset of
 * the first entry that it left. */
static size_t put_cached_entries(struct trace_decoder *decoder, const uint8_t *buffer, size_t offset, size_t end)
{
    struct trace_batch *batch = &decoder->output->batch;
    const struct run_cache cache = decoder->output->cache;
    struct trace_record *record = batch->records + batch->count;
    const struct trace_record *const full = batch->records + BATCH_RECORDS - UINT8_MAX;
    uint64_t terms[TERM_PLACES] = {[TERM_FS] = decoder->terms[TERM_FS]};
    uint64_t merged_fetches = 0;
    uint32_t previous = decoder->previous_number;
    for (uint32_t word; offset < end && record < full; offset += entry_size(word)) {
        memcpy(&word, buffer + offset, sizeof word);
        const struct cached_run *cached = run_cache_find(cache.table, previous, word >> ENTRY_COUNT_BITS);
        if (!cached || word % (1 << ENTRY_COUNT_BITS) > ENTRY_MAX_VALUES)
            break;
        memcpy(&terms[TERM_FIRST_VALUE], buffer + offset + sizeof word, ENTRY_MAX_VALUES * sizeof *terms);
        previous = word >> ENTRY_COUNT_BITS;
        merged_fetches += cached->merged_fetches;
        const struct ready_step *step = cache.steps.items + cached->first_step;
        for (const struct ready_step *steps_end = step + cached->step_count; step < steps_end; step++, record++) {
            record->address =
                step->constant + terms[step->base] + (terms[step->index] << step->shift) + terms[step->segment];
            memcpy(&record->step, &step->step, sizeof *record - offsetof(struct trace_record, step));
        }
    }
    batch->count = (size_t)(record - batch->records);
    batch->merged_fetches += merged_fetches;
    decoder->previous_number = previous;
    if (record >= full)
        flush_batch(decoder->output);
    return offset;
}

/* The first run behind a marker always takes the general path. Other threads may have fetched in between, so its
 * fetches may not be merged; or the window may have cut it. */
struct error *trace_decode(struct trace_decoder *decoder, struct span buffer, size_t *offset)
{
    const struct memory_thread *thread = decoder->thread;
    const uint64_t start = entry_position(buffer.address, 0);
    const uint64_t translated = thread->owner.has_pages ? thread->translated : UINT64_MAX;
    const uint64_t checks_from = min_u64(translated, start + buffer.size - min_u64(buffer.size, ENTRY_MAX_SIZE + 8));
    size_t next = *offset;
    bool is_after_marker = true;
    if (!next)
        TRY(read_notes(decoder, entry_position(buffer.address + 1, 0)));
    decoder->output->batch.thread = thread;
    run_cache_use_for(&decoder->output->cache, thread->process, decoder->module_count);
    for (uint32_t word; (word = entry_at(buffer, next)) && !decoder->output->is_stopped;) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        uint64_t position = start + next;
        if (number == MARKER_TIME && next != *offset)
            break;
        load_values(decoder, buffer.bytes + next + sizeof word, ENTRY_MAX_VALUES);
        next += entry_size(word);
        if (number < FIRST_RUN_NUMBER) {
            TRY(put_marker(decoder, number));
            is_after_marker = true;
            continue;
        }
        const struct trace_run *event = find_event(decoder, number);
        uint64_t cached_until = min_u64(put_notes(decoder, position), checks_from);
        if (event)
            put_allocator_event(decoder, event, word % (1 << ENTRY_COUNT_BITS));
        else
            TRY(put_run(decoder, number, position >= translated));
        is_after_marker &= event != NULL;
        if (!is_after_marker)
            next = put_cached_entries(decoder, buffer.bytes, next, cached_until - min_u64(cached_until, start));
    }
    *offset = next;
    flush_batch(decoder->output);
    return NULL;
}

static struct error *count_entry(struct trace_decoder *decoder, uint32_t number, uint64_t *records)
{
    if (number < FIRST_RUN_NUMBER) {
        struct trace_record record;
        TRY(take_marker(decoder, number, &record));
        *records += record.type != RECORD_TYPES;
        return NULL;
    }
    if (find_event(decoder, number))
        return NULL;
    struct arrival arrival = arrive_at(decoder, number);
    if (!arrival.run) {
        *records += pass_unknown_run(decoder);
        return NULL;
    }
    struct expansion expansion = expand(decoder, arrival.run);
    *records += arrival.follows_gap + (uint64_t)(expansion.repeated - expansion.first) +
                expansion.rounds * (uint64_t)(expansion.end - expansion.repeated);
    return NULL;
}

struct record_counter record_counter_begin(struct trace_decoder *decoder, uint64_t buffer)
{
    struct error *error = read_notes(decoder, entry_position(buffer + 1, 0));
    run_cache_use_for(&decoder->output->cache, decoder->thread->process, decoder->module_count);
    return (struct record_counter){decoder, decoder->output->cache.table, {decoder->notes.count, NO_CACHED_RUN}, error};
}

struct count_state record_counter_add_slowly(struct record_counter *counter, struct count_state state, uint32_t word,
                                             const uint8_t *values)
{
    struct trace_decoder *decoder = counter->decoder;
    if (state.previous_number != NO_CACHED_RUN)
        decoder->previous_number = state.previous_number;
    load_values(decoder, values, word % (1 << ENTRY_COUNT_BITS));
    if (word && !counter->error)
        counter->error = count_entry(decoder, word >> ENTRY_COUNT_BITS, &state.records);
    return (struct count_state){state.records, decoder->kept_range[1] ? NO_CACHED_RUN : decoder->previous_number};
}

uint64_t time_at(struct span buffer, size_t offset, uint64_t fallback)
{
    uint64_t time = fallback;
    if (entry_at(buffer, offset) == entry_word(MARKER_TIME, 2))
        memcpy(&time, buffer.bytes + offset + sizeof(uint32_t), sizeof time);
    return time;
}

void trace_decoder_seek(struct trace_decoder *decoder, const struct chunk_header *chunk)
{
    decoder->previous_number = chunk->previous_number;
    decoder->notes_read = chunk->notes_before;
}

void trace_decoder_deinit(struct trace_decoder *decoder)
{
    vector_deinit(&decoder->notes);
    map_deinit(&decoder->noted_pages);
}
