#include "recording/records.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"

#include <string.h>

enum {
    NOTES_AT_ONCE = 2048,
    PAIR_BITS = 13,
};

/* No `rep` instruction goes further than the address space. */
#define MAX_ROUNDS (UINT64_C(1) << 40)

/* How many records an entry stands for behind another. */
struct pair_count {
    uint32_t previous_number;
    uint32_t number;
    uint32_t records;
};

static void flush_batch(struct record_output *output)
{
    if (output->batch.count && !output->is_stopped)
        output->is_stopped = !output->sink.take(output->sink.context, &output->batch);
    output->batch.count = output->batch.physicals.count = 0;
}

void record_output_deinit(struct record_output *output)
{
    vector_deinit(&output->batch.physicals);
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
static bool is_gap(struct segment_exit exit, const struct trace_segment *segment, const struct trace_step *steps)
{
    if (!exit.segment || !segment->step_count)
        return false;
    const struct trace_step *fetch = exit.fetch;
    uint32_t start = (uint32_t)steps->displacement;
    uint32_t flow = fetch->flow;
    bool falls = start == (uint32_t)fetch->displacement + fetch->size;
    bool is_anywhere = (exit.segment->traits & SEGMENT_SWITCHES_STACK) != 0;
    bool is_entry = (segment->traits & SEGMENT_IS_ENTRY) != 0;
    bool follows_call = (segment->traits & SEGMENT_FOLLOWS_CALL) != 0;
    bool is_label = (segment->traits & SEGMENT_IS_JUMP_TARGET) != 0;
    uint32_t possible =
        (uint32_t)falls * (1U << FETCH_PLAIN | 1U << FETCH_BRANCH) |
        (uint32_t)(start == exit.segment->target) * (1U << FETCH_JUMP | 1U << FETCH_BRANCH | 1U << FETCH_CALL) |
        (uint32_t)is_entry << FETCH_INDIRECT_CALL |
        (uint32_t)(is_entry | is_label | is_anywhere | !follows_call) << FETCH_INDIRECT_JUMP |
        (uint32_t)(follows_call | is_anywhere) << FETCH_RETURN | 1U << FETCH_SYSTEM_CALL;
    return !(possible >> flow & 1);
}

static const struct trace_step *steps_of(const struct trace_decoder *decoder, const struct trace_segment *segment)
{
    return decoder->module->code.steps + segment->first_step;
}

static const struct trace_segment *find_segment(struct trace_decoder *decoder, uint32_t number)
{
    if (!decoder->module || number - decoder->module->code.first_number >= decoder->module->code.segment_count) {
        const struct placed_module *placed = module_of_segment(decoder->thread->process, decoder->module_count, number);
        if (!placed)
            return NULL;
        decoder->module = placed->module;
        decoder->terms[TERM_MODULE] = placed->start;
    }
    return &decoder->module->code.segments[number - decoder->module->code.first_number];
}

static void leave_segment(struct trace_decoder *decoder, const struct trace_segment *segment, uint32_t number)
{
    if (!segment->step_count)
        return;
    decoder->exit = (struct segment_exit){segment, steps_of(decoder, segment) + segment->last_fetch};
    decoder->previous_number = number;
}

static void resume_behind(struct trace_decoder *decoder, uint32_t number)
{
    const struct trace_segment *segment = find_segment(decoder, number);
    decoder->exit.segment = NULL;
    if (segment)
        leave_segment(decoder, segment, number);
}

/* What a segment gives this time: a run of steps, and then for some rounds the rest. */
struct expansion {
    const struct trace_step *first;
    const struct trace_step *repeated;
    const struct trace_step *end;
    uint64_t rounds;
    const uint64_t *before; /* rcx, rsi and rdi */
};

static struct expansion expand(struct trace_decoder *decoder, const struct trace_segment *segment)
{
    const uint64_t *values = &decoder->terms[TERM_FIRST_VALUE];
    const struct trace_step *steps = steps_of(decoder, segment);
    struct expansion expansion = {steps, steps + segment->step_count, steps + segment->step_count};
    if (segment->traits & SEGMENT_STARTS_REPEAT) {
        memcpy(decoder->repeats[decoder->repeat_depth++ % MAX_OPEN_REPEATS], values, sizeof *decoder->repeats);
    } else if (segment->traits & SEGMENT_ENDS_REPEAT) {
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

static void put_slowly(struct trace_decoder *decoder, const struct trace_segment *segment, bool lacks_notes)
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

static void put_segment(struct trace_decoder *decoder, const struct trace_segment *segment, bool lacks_notes)
{
    const struct trace_step *steps = steps_of(decoder, segment);
    if (is_gap(decoder->exit, segment, steps))
        *add_records(decoder->output, 1) = (struct trace_record){.type = RECORD_GAP};
    if (lacks_notes || decoder->part[1] || (segment->traits & (SEGMENT_STARTS_REPEAT | SEGMENT_ENDS_REPEAT))) {
        put_slowly(decoder, segment, lacks_notes);
        return;
    }
    const uint32_t count = segment->step_count;
    const uint32_t first_step = decoder->module->first_step + segment->first_step;
    struct trace_record *restrict records = add_records(decoder->output, count);
    for (uint32_t i = 0; i < count; i++) {
        records[i].address = step_address(&steps[i], decoder->terms);
        uint32_t shape;
        memcpy(&shape, &steps[i].size, sizeof shape); /* with the type and the flow */
        memcpy(&records[i].step, &(uint64_t){(uint64_t)shape << 32 | (first_step + i)}, sizeof(uint64_t));
    }
}

static struct error *damaged(const struct trace_decoder *decoder)
{
    return memory_thread_error(decoder->thread, TRACE_SUFFIX, recording_file_is_damaged());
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
    if (decoder->pair_counts)
        memset(decoder->pair_counts, 0, sizeof *decoder->pair_counts << PAIR_BITS);
    decoder->module = NULL;
    decoder->module_count = module_count;
    resume_behind(decoder, decoder->previous_number);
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
        resume_behind(decoder, decoder->previous_number = 0);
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

static void load_values(struct trace_decoder *decoder, struct span slot, size_t offset)
{
    memcpy(&decoder->terms[TERM_FIRST_VALUE], slot.bytes + offset + sizeof(uint32_t),
           ENTRY_MAX_VALUES * sizeof(uint64_t));
}

static struct error *put_marker(struct trace_decoder *decoder, uint32_t number)
{
    struct trace_record record;
    TRY(take_marker(decoder, number, &record));
    if (record.type != RECORD_TYPES)
        *add_records(decoder->output, 1) = record;
    return NULL;
}

struct error *trace_decode(struct trace_decoder *decoder, struct span slot, size_t *offset)
{
    const struct memory_thread *thread = decoder->thread;
    uint64_t translated = thread->owner.has_pages ? thread->translated : UINT64_MAX;
    uint64_t next_note = 0;
    size_t next = *offset;
    if (!next)
        TRY(read_notes(decoder, entry_position(slot.address + 1, 0)));
    decoder->output->batch.thread = thread;
    for (uint32_t word; (word = entry_at(slot, next)) && !decoder->output->is_stopped; next += entry_size(word)) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        uint64_t position = entry_position(slot.address, next);
        if (number == MARKER_TIME && next != *offset)
            break;
        load_values(decoder, slot, next);
        if (number < FIRST_SEGMENT_NUMBER) {
            TRY(put_marker(decoder, number));
            continue;
        }
        if (position >= next_note)
            next_note = put_notes(decoder, position);
        if (position >= translated)
            TRY(recall_pages(decoder));
        const struct trace_segment *segment = find_segment(decoder, number);
        if (!segment)
            return damaged(decoder);
        put_segment(decoder, segment, position >= translated);
        leave_segment(decoder, segment, number);
    }
    *offset = next;
    flush_batch(decoder->output);
    return NULL;
}

static struct error *count_entry(struct trace_decoder *decoder, uint32_t number, struct pair_count *pair,
                                 uint64_t *records)
{
    if (number < FIRST_SEGMENT_NUMBER) {
        struct trace_record record;
        TRY(take_marker(decoder, number, &record));
        *records += record.type != RECORD_TYPES;
        return NULL;
    }
    resume_behind(decoder, decoder->previous_number);
    const struct trace_segment *segment = find_segment(decoder, number);
    if (!segment)
        return damaged(decoder);
    bool is_usual = !decoder->part[1] && !(segment->traits & (SEGMENT_STARTS_REPEAT | SEGMENT_ENDS_REPEAT));
    struct expansion expansion = expand(decoder, segment);
    uint64_t count = is_gap(decoder->exit, segment, steps_of(decoder, segment)) +
                     (uint64_t)(expansion.repeated - expansion.first) +
                     expansion.rounds * (uint64_t)(expansion.end - expansion.repeated);
    if (is_usual)
        *pair = (struct pair_count){decoder->previous_number, number, (uint32_t)count};
    *records += count;
    leave_segment(decoder, segment, number);
    return NULL;
}

struct error *trace_count(struct trace_decoder *decoder, struct span slot, uint64_t *records)
{
    if (!decoder->pair_counts)
        decoder->pair_counts = allocate((size_t)1 << PAIR_BITS, sizeof *decoder->pair_counts);
    TRY(read_notes(decoder, entry_position(slot.address + 1, 0)));
    uint64_t count = decoder->notes.count;
    uint32_t previous = decoder->previous_number;
    for (uint32_t offset = 0, word; (word = entry_at(slot, offset)); offset += entry_size(word)) {
        uint32_t number = word >> ENTRY_COUNT_BITS;
        struct pair_count *pair = &decoder->pair_counts[(number + 61 * (previous - number)) % (1 << PAIR_BITS)];
        if (pair->number == number && pair->previous_number == previous && !decoder->part[1]) {
            count += pair->records;
            previous = number;
            continue;
        }
        decoder->previous_number = previous;
        load_values(decoder, slot, offset);
        TRY(count_entry(decoder, number, pair, records));
        previous = decoder->previous_number;
    }
    decoder->previous_number = previous;
    *records += count;
    return NULL;
}

uint64_t time_at(struct span slot, size_t offset, uint64_t fallback)
{
    uint64_t time = fallback;
    if (entry_at(slot, offset) == entry_word(MARKER_TIME, 2))
        memcpy(&time, slot.bytes + offset + sizeof(uint32_t), sizeof time);
    return time;
}

void trace_decoder_seek(struct trace_decoder *decoder, const struct frame_header *frame)
{
    decoder->previous_number = frame->previous_number;
    decoder->notes_read = frame->notes_before;
}

void trace_decoder_deinit(struct trace_decoder *decoder)
{
    vector_deinit(&decoder->notes);
    map_deinit(&decoder->noted_pages);
    free(decoder->pair_counts);
}
