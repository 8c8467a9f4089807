#include "recording/memory/records.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"

#include <string.h>

enum {
    NOTES_AT_ONCE = 2048
};

/* No `rep` instruction goes further than the address space. */
#define MAX_ROUNDS (UINT64_C(1) << 40)

/* Where control may go from the last segment without a gap. */
struct segment_exit {
    const struct trace_run *segment; /* NULL: anywhere */
    const struct trace_step *fetch;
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
    shortcuts_deinit(&output->shortcuts);
}

static struct trace_record *add_records(struct record_output *output, size_t count)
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

/* Reads on in the file of pages, up to the note with this position. */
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

/* Returns the position of the next note. */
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

/* The pages that a killed thread touched last were never looked up. */
static void put_step(struct trace_decoder *decoder, const struct trace_step *step, bool lacks_notes)
{
    struct trace_record record = record_of_step(decoder, step);
    uint64_t last_page = (record.address + record.size - 1) / PAGE_BYTES;
    for (uint64_t page = record.address / PAGE_BYTES; lacks_notes && record.size && page <= last_page; page++)
        if (!(*map_at(&decoder->noted_pages, page))++)
            put_page(decoder->output, page * PAGE_BYTES, PAGE_UNAVAILABLE);
    *add_records(decoder->output, 1) = record;
}

/* Untraced code leaves no entry, but shows where the next segment cannot follow from the last. */
static bool is_gap(struct segment_exit exit, const struct trace_run *segment, const struct trace_step *steps)
{
    if (!exit.segment || !segment->step_count)
        return false;
    const struct trace_step *fetch = exit.fetch;
    uint32_t start = (uint32_t)steps->displacement;
    uint32_t flow = fetch->flow;
    bool falls = start == (uint32_t)fetch->displacement + fetch->size;
    bool is_anywhere = (exit.segment->traits & RUN_SWITCHES_STACK) != 0;
    bool is_entry = (segment->traits & RUN_IS_ENTRY) != 0;
    bool follows_call = (segment->traits & RUN_FOLLOWS_CALL) != 0;
    bool is_label = (segment->traits & RUN_IS_JUMP_TARGET) != 0;
    uint32_t possible =
        (uint32_t)falls * (1U << FETCH_PLAIN | 1U << FETCH_BRANCH) |
        (uint32_t)(start == exit.segment->target) * (1U << FETCH_JUMP | 1U << FETCH_BRANCH | 1U << FETCH_CALL) |
        (uint32_t)is_entry << FETCH_INDIRECT_CALL |
        (uint32_t)(is_entry | is_label | is_anywhere | !follows_call) << FETCH_INDIRECT_JUMP |
        (uint32_t)(follows_call | is_anywhere) << FETCH_RETURN | 1U << FETCH_SYSTEM_CALL;
    return !(possible >> flow & 1);
}

static const struct trace_step *steps_of(const struct trace_decoder *decoder, const struct trace_run *segment)
{
    return decoder->module->code.steps + segment->first_step;
}

static const struct trace_run *find_segment(struct trace_decoder *decoder, uint32_t number)
{
    if (!decoder->module || number - decoder->module->code.first_number >= decoder->module->code.run_count) {
        const struct placed_module *placed = module_of_segment(decoder->thread->process, decoder->module_count, number);
        if (!placed)
            return NULL;
        decoder->module = placed->module;
        decoder->terms[TERM_MODULE] = placed->start;
    }
    return &decoder->module->code.runs[number - decoder->module->code.first_number];
}

static struct segment_exit exit_of_previous(struct trace_decoder *decoder)
{
    const struct trace_run *segment = find_segment(decoder, decoder->previous_number);
    if (!segment || !segment->step_count)
        return (struct segment_exit){0};
    return (struct segment_exit){segment, steps_of(decoder, segment) + segment->last_fetch,
                                 decoder->terms[TERM_MODULE]};
}

/* What a segment gives this time: a run of steps, and then for some rounds the rest. */
struct expansion {
    const struct trace_step *first;
    const struct trace_step *repeated;
    const struct trace_step *end;
    uint64_t rounds;
    const uint64_t *before; /* rcx, rsi and rdi */
};

static struct expansion expand(struct trace_decoder *decoder, const struct trace_run *segment)
{
    const uint64_t *values = &decoder->terms[TERM_FIRST_VALUE];
    const struct trace_step *steps = steps_of(decoder, segment);
    struct expansion expansion = {steps, steps + segment->step_count, steps + segment->step_count};
    if (segment->traits & RUN_STARTS_REPEAT) {
        memcpy(decoder->repeats[decoder->repeat_depth++ % MAX_OPEN_REPEATS], values, sizeof *decoder->repeats);
    } else if (segment->traits & RUN_ENDS_REPEAT) {
        expansion.repeated = steps + 1;
        expansion.before =
            decoder->repeat_depth ? decoder->repeats[--decoder->repeat_depth % MAX_OPEN_REPEATS] : values;
        expansion.rounds = expansion.before[0] - values[0] < MAX_ROUNDS ? expansion.before[0] - values[0] : 0;
    } else if (decoder->part[1]) {
        uint64_t fetches = 0;
        expansion.repeated = steps;
        for (const struct trace_step *step = steps; step < expansion.end; step++) {
            fetches += step->type == ACCESS_FETCH;
            expansion.first += fetches <= decoder->part[0];
            expansion.repeated += fetches <= max_u64(decoder->part[0], decoder->part[1]);
        }
    }
    decoder->part[0] = decoder->part[1] = 0;
    return expansion;
}

static void put_steps(struct trace_decoder *decoder, const struct trace_run *segment, bool lacks_notes)
{
    struct expansion expansion = expand(decoder, segment);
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

struct arrival {
    const struct trace_run *segment; /* NULL if the number is that of none */
    bool follows_gap;
};

/* Leaves a shortcut for the next time, if all is as usual. */
static struct arrival arrive_at(struct trace_decoder *decoder, uint32_t number)
{
    const struct segment_exit exit = exit_of_previous(decoder);
    const struct trace_run *segment = find_segment(decoder, number);
    if (!segment)
        return (struct arrival){0};
    const struct placed_steps steps = {steps_of(decoder, segment), segment->step_count,
                                       decoder->module->first_step + segment->first_step, decoder->terms[TERM_MODULE]};
    bool follows_gap = is_gap(exit, segment, steps.steps);
    if (exit.segment && !follows_gap && !(segment->traits & (RUN_STARTS_REPEAT | RUN_ENDS_REPEAT)))
        shortcuts_add(&decoder->output->shortcuts, decoder->previous_number, number, steps,
                      exit.module_start + (uint32_t)exit.fetch->displacement + exit.fetch->size,
                      decoder->output->sink.merged_line);
    if (segment->step_count)
        decoder->previous_number = number;
    return (struct arrival){segment, follows_gap};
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
    shortcuts_use_for(&decoder->output->shortcuts, process, module_count);
    return NULL;
}

/* Gives a record whose type is RECORD_TYPES if the marker stands for none. */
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
    case MARKER_PART:
        memcpy(decoder->part, values, sizeof decoder->part);
        return NULL;
    case MARKER_CONTEXT:
        decoder->terms[TERM_FS] = values[1];
        return change_context(decoder, values[0]);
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
    TRY(take_marker(decoder, number, &record));
    if (record.type != RECORD_TYPES)
        *add_records(decoder->output, 1) = record;
    return NULL;
}

/* A file that could not record, and could not retire its probes either, leaves entries that no module describes. They
 * are lost. Returns whether this one opens a gap. */
static bool pass_unknown_segment(struct trace_decoder *decoder)
{
    bool opens_gap = decoder->previous_number;
    decoder->previous_number = 0;
    decoder->part[0] = decoder->part[1] = 0;
    decoder->output->recording->lost++;
    return opens_gap;
}

static struct error *put_segment(struct trace_decoder *decoder, uint32_t number, bool lacks_notes)
{
    if (lacks_notes)
        TRY(recall_pages(decoder));
    struct arrival arrival = arrive_at(decoder, number);
    if (arrival.segment ? arrival.follows_gap : pass_unknown_segment(decoder))
        *add_records(decoder->output, 1) = (struct trace_record){.type = RECORD_GAP};
    if (arrival.segment)
        put_steps(decoder, arrival.segment, lacks_notes);
    return NULL;
}

/* Takes entries while they have shortcuts and start before `end`. Returns the offset of the next. */
static size_t put_usual_entries(struct trace_decoder *decoder, const uint8_t *slot, size_t offset, size_t end)
{
    struct trace_batch *batch = &decoder->output->batch;
    const struct trace_shortcuts shortcuts = decoder->output->shortcuts;
    struct trace_record *record = batch->records + batch->count;
    const struct trace_record *const full = batch->records + BATCH_RECORDS - UINT8_MAX;
    uint64_t terms[TERM_PLACES] = {[TERM_FS] = decoder->terms[TERM_FS]};
    uint64_t merged_fetches = 0;
    uint32_t previous = decoder->previous_number;
    for (uint32_t word; offset < end && record < full; offset += entry_size(word)) {
        memcpy(&word, slot + offset, sizeof word);
        const struct trace_shortcut *shortcut = find_shortcut(shortcuts.table, previous, word >> ENTRY_COUNT_BITS);
        if (!shortcut)
            break;
        memcpy(&terms[TERM_FIRST_VALUE], slot + offset + sizeof word, ENTRY_MAX_VALUES * sizeof *terms);
        previous = word >> ENTRY_COUNT_BITS;
        merged_fetches += shortcut->merged_fetches;
        const struct ready_step *step = shortcuts.steps.items + shortcut->first_step;
        for (const struct ready_step *steps_end = step + shortcut->step_count; step < steps_end; step++, record++) {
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

/* A shortcut is only taken behind another segment: after a marker, other threads may have fetched, or a window cut. */
struct error *trace_decode(struct trace_decoder *decoder, struct span slot, size_t *offset)
{
    const struct memory_thread *thread = decoder->thread;
    const uint64_t start = entry_position(slot.address, 0);
    const uint64_t translated = thread->owner.has_pages ? thread->translated : UINT64_MAX;
    const uint64_t checks_from = min_u64(translated, start + slot.size - min_u64(slot.size, ENTRY_MAX_SIZE + 8));
    size_t next = *offset;
    if (!next)
        TRY(read_notes(decoder, entry_position(slot.address + 1, 0)));
    decoder->output->batch.thread = thread;
    shortcuts_use_for(&decoder->output->shortcuts, thread->process, decoder->module_count);
    for (uint32_t word; (word = entry_at(slot, next)) && !decoder->output->is_stopped;) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        uint64_t position = start + next;
        if (number == MARKER_TIME && next != *offset)
            break;
        load_values(decoder, slot.bytes + next + sizeof word, ENTRY_MAX_VALUES);
        next += entry_size(word);
        if (number < FIRST_RUN_NUMBER) {
            TRY(put_marker(decoder, number));
            continue;
        }
        uint64_t usual_until = min_u64(put_notes(decoder, position), checks_from);
        TRY(put_segment(decoder, number, position >= translated));
        next = put_usual_entries(decoder, slot.bytes, next, usual_until - min_u64(usual_until, start));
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
    struct arrival arrival = arrive_at(decoder, number);
    if (!arrival.segment) {
        *records += pass_unknown_segment(decoder);
        return NULL;
    }
    struct expansion expansion = expand(decoder, arrival.segment);
    *records += arrival.follows_gap + (uint64_t)(expansion.repeated - expansion.first) +
                expansion.rounds * (uint64_t)(expansion.end - expansion.repeated);
    return NULL;
}

struct record_tally tally_begin(struct trace_decoder *decoder, uint64_t slot)
{
    struct error *error = read_notes(decoder, entry_position(slot + 1, 0));
    shortcuts_use_for(&decoder->output->shortcuts, decoder->thread->process, decoder->module_count);
    return (struct record_tally){decoder, decoder->output->shortcuts.table, {decoder->notes.count, NO_SHORTCUT}, error};
}

struct tally_point tally_slowly(struct record_tally *tally, struct tally_point point, uint32_t word,
                                const uint8_t *values)
{
    struct trace_decoder *decoder = tally->decoder;
    if (point.previous_number != NO_SHORTCUT)
        decoder->previous_number = point.previous_number;
    load_values(decoder, values, word % (1 << ENTRY_COUNT_BITS));
    if (word && !tally->error)
        tally->error = count_entry(decoder, word >> ENTRY_COUNT_BITS, &point.records);
    return (struct tally_point){point.records, decoder->part[1] ? NO_SHORTCUT : decoder->previous_number};
}

uint64_t time_at(struct span slot, size_t offset, uint64_t fallback)
{
    uint64_t time = fallback;
    if (entry_at(slot, offset) == entry_word(MARKER_TIME, 2))
        memcpy(&time, slot.bytes + offset + sizeof(uint32_t), sizeof time);
    return time;
}

void trace_decoder_seek(struct trace_decoder *decoder, const struct chunk_header *frame)
{
    decoder->previous_number = frame->previous_number;
    decoder->notes_read = frame->notes_before;
}

void trace_decoder_deinit(struct trace_decoder *decoder)
{
    vector_deinit(&decoder->notes);
    map_deinit(&decoder->noted_pages);
}
