/* Decodes a thread's stream of words into events, with full times, stack frames and function numbers. */
#include "base/files/file.h"
#include "base/numbers.h"
#include "recording/calls/calls.h"

enum {
    RELEASE_STEP = 8 << 20
};

struct error *event_reader_init(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct span bytes, struct event_reader *reader)
{
    struct calls_header header;
    struct cursor file = cursor_over(bytes);
    *reader = (struct event_reader){recording, process_of_thread(recording, thread)};
    TRY(error_about(thread->path, file_header_read(&file, CALLS_FORMAT, &header, sizeof header)));
    reader->function_bits = EVENT_FUNCTION_BITS + (header.file.version == 1);
    reader->buffer = cursor_take(&file, min_u64(cursor_remaining(&file), CALLS_BUFFER_SIZE - file.offset));
    reader->buffer.size -= header.flushed % 2 ? reader->buffer.size : min_u64(header.stale, reader->buffer.size);
    reader->words = cursor_over(cursor_take(&file, header.flushed / 2 * 2));
    return file.failed ? error_about(thread->path, recording_file_is_damaged()) : NULL;
}

struct error *event_reader_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct event_reader *reader)
{
    struct span file;
    *reader = (struct event_reader){0};
    TRY(file_map(thread->path, &file));
    struct error *error = event_reader_init(recording, thread, file, reader);
    reader->file = file;
    return error;
}

/* Returns the next word without consuming it, or zero at the end of the stream. Skips unwritten words, and moves on
 * from the flushed bytes to the buffer. */
static uint64_t peek_word(struct event_reader *reader)
{
    for (;;) {
        struct cursor ahead = reader->words;
        uint64_t word = cursor_u64(&ahead);
        if (word || (ahead.failed && !reader->buffer.size))
            return word;
        reader->words = ahead.failed ? cursor_over(reader->buffer) : ahead;
        reader->buffer.size = ahead.failed ? 0 : reader->buffer.size;
    }
}

void event_reader_close(struct event_reader *reader)
{
    file_unmap(reader->file);
    vector_deinit(&reader->callers);
    value_reader_deinit(&reader->values);
    reader->file = (struct span){0};
}

static uint64_t low_bits(uint64_t value, uint32_t bits)
{
    return value % (UINT64_C(1) << bits);
}

/* The first value from `base` on that has these low bits. */
static uint64_t widen(uint64_t base, uint64_t value, uint32_t bits)
{
    return base + low_bits(value - base, bits);
}

static void add_caller(struct event_reader *reader, uint64_t value)
{
    uint64_t number = value >> CALLER_ADDRESS_BITS;
    struct stack_caller caller = {number < reader->process->files.count ? &reader->process->files.items[number] : NULL,
                                  low_bits(value, CALLER_ADDRESS_BITS)};
    vector_for_each (origins, &reader->recording->origins)
        if (caller.file && origins->key == caller.file->origins_key && origin_of(&origins->ranges, caller.address))
            caller.address = origin_of(&origins->ranges, caller.address);
    vector_push(&reader->callers, caller);
}

/* Applies a control word. The length of a tick is computed over the whole time since the process's start, so it gets
 * more exact as the stream goes on. */
static void take_control(struct event_reader *reader, uint64_t word)
{
    uint64_t value = low_bits(word, CONTROL_VALUE_BITS);
    switch (word >> CONTROL_VALUE_BITS) {
    case CONTROL_TICKS:
        reader->ticks = value >> (CONTROL_VALUE_BITS - 1) ? 0 : value; /* another CPU's counter may lag a little */
        break;
    case CONTROL_NANOSECONDS:
        reader->nanoseconds = value;
        reader->tick_length = reader->ticks ? (double)value / (double)reader->ticks : 0;
        reader->tick_length = reader->tick_length < 1000 ? reader->tick_length : 0;
        break;
    case CONTROL_FRAME_BASE:
        reader->frame_base = value;
        break;
    case CONTROL_CALLER:
        add_caller(reader, value);
        break;
    case CONTROL_CUT:
        reader->is_stack_cut = true;
        break;
    case CONTROL_VALUE_BYTES:
    case CONTROL_VALUE:
    case CONTROL_VALUES:
        value_reader_take_word(&reader->values, word);
        break;
    default:
        reader->is_damaged = true;
    }
}

/* Translates the process's number for a function into the recording's. Returns false if no module has that number. */
static bool find_function(struct event_reader *reader, uint64_t number, uint32_t *function)
{
    const struct traced_module *modules = reader->recording->modules.items;
    if (!reader->module ||
        !in_range(number, reader->module->first_number, modules[reader->module->module].function_count))
        reader->module = vector_floor(&reader->process->modules, number);
    if (!reader->module || number - reader->module->first_number >= modules[reader->module->module].function_count)
        return false;
    *function = modules[reader->module->module].first_function + (uint32_t)(number - reader->module->first_number);
    return true;
}

static uint64_t time_of(struct event_reader *reader, uint64_t word)
{
    const struct process_header *process = &reader->process->header;
    uint64_t ticks = low_bits(word - process->start_ticks - reader->ticks, EVENT_TIME_BITS);
    uint64_t time = process->start_time - reader->recording->start_time + reader->nanoseconds +
                    (uint64_t)((double)ticks * reader->tick_length);
    return reader->last_time = max_u64(reader->last_time, time);
}

static void read_callers(struct event_reader *reader)
{
    for (uint64_t type; (type = peek_word(reader) >> CONTROL_VALUE_BITS) == CONTROL_CALLER || type == CONTROL_CUT;)
        take_control(reader, cursor_u64(&reader->words));
}

bool event_reader_next(struct event_reader *reader, struct call_event *event)
{
    uint64_t word = 0;
    while (!reader->is_damaged && (word = peek_word(reader)) && !(cursor_u64(&reader->words) >> EVENT_KIND_SHIFT))
        take_control(reader, word);
    if (reader->is_damaged || !word)
        return false;
    if (reader->file.size && reader->words.offset > reader->released + RELEASE_STEP)
        file_release(reader->file, reader->released = reader->words.offset);
    uint32_t kind_shift = EVENT_FUNCTION_SHIFT + reader->function_bits;
    event->kind = word >> kind_shift << kind_shift >> EVENT_KIND_SHIFT;
    event->frame = widen(reader->frame_base, word >> EVENT_TIME_BITS, EVENT_FRAME_BITS) * sizeof(uint64_t);
    event->time = time_of(reader, word);
    reader->is_damaged =
        event->kind < EVENT_ENTER ||
        !find_function(reader, low_bits(word >> EVENT_FUNCTION_SHIFT, reader->function_bits), &event->function);
    value_reader_take_event(&reader->values, (uint32_t)(word >> EVENT_FUNCTION_SHIFT), event->function, event->frame);
    reader->callers.count = 0;
    reader->is_stack_cut = false;
    read_callers(reader);
    return !reader->is_damaged;
}
