/* Decodes a thread's stream of words into events, with full times, stack frames and function numbers. */
#include "base/files/file.h"
#include "recording/calls/calls.h"
#include "recording/calls/thread_file.h"

enum {
    RELEASE_STEP = 8 << 20
};

static uint64_t low_bits(uint64_t value, uint32_t bits)
{
    return value % (UINT64_C(1) << bits);
}

/* Moves on to the next piece that has words, if the present one is used up. Returns false at the stream's end. */
static bool has_word(struct event_reader *reader)
{
    while (reader->word == reader->end) {
        if (reader->next_piece >= reader->pieces.count)
            return false;
        struct span piece = reader->pieces.items[reader->next_piece++];
        reader->word = words_of(piece);
        reader->end = piece.size ? reader->word + word_count_of(piece) : reader->word;
        size_t offset = (uintptr_t)piece.bytes - (uintptr_t)reader->file.bytes;
        if (offset < reader->file.size && offset > reader->released + RELEASE_STEP)
            file_release(reader->file, reader->released = offset);
    }
    return true;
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

/* Takes a word of the checkpoint at which the reader starts. */
static void take_start(struct event_reader *reader, uint64_t type, uint64_t value)
{
    struct stream_frame *frame = &reader->next_frame;
    if (type == CONTROL_OPEN_TIME) {
        frame->start = reader->last_time = max_u64(reader->last_time, reader->time_offset + value);
    } else if (type == CONTROL_OPEN_PLACE) {
        frame->place = value * sizeof(uint64_t);
    } else if (type == CONTROL_OPEN_FUNCTION) {
        frame->function = function_of_number(reader->recording, reader->process, low_bits(value, EVENT_FUNCTION_BITS));
        frame->flags = (uint8_t)(value >> EVENT_FUNCTION_BITS);
        frame->paused = reader->bases.paused;
        reader->is_damaged |= frame->function == NO_INDEX;
        if (!reader->is_damaged)
            vector_push(&reader->open_frames, *frame);
    } else if (type == CONTROL_LAST_TIME) {
        reader->last_time = max_u64(reader->last_time, reader->time_offset + value);
        reader->last_paused = reader->bases.paused;
        reader->is_starting = false;
    }
}

static void note_new_base(struct event_reader *reader, uint64_t type)
{
    const struct stream_bases *bases = &reader->bases;
    if (type == CONTROL_NANOSECONDS)
        reader->old_tick_length = bases->tick_length ? (double)bases->nanoseconds / (double)bases->ticks : 0;
    if (type == CONTROL_CPU_TIME) {
        reader->cpu_time = bases->cpu_time;
        reader->cpu_noted_at = reader->time_offset + bases->nanoseconds;
    }
}

/* A stream that was begun without --within gets such events if a module with that option is loaded later. */
static bool is_needless_mark(const struct event_reader *reader, uint64_t word)
{
    return !reader->is_version_1 && event_kind_of(word) == EVENT_WITHIN &&
           function_of_number(reader->recording, reader->process, event_function_of(word)) != NO_INDEX;
}

/* Applies a word that is no event for a reader. */
static void take_control(struct event_reader *reader, uint64_t word)
{
    uint64_t type = control_type_of(word);
    if (reader->is_version_1 && type > CONTROL_CUT)
        type = 0;
    if (type && bases_take(&reader->bases, word))
        note_new_base(reader, type);
    else if (type == CONTROL_CALLER)
        add_caller(reader, control_value_of(word));
    else if (type == CONTROL_CUT)
        reader->is_stack_cut = true;
    else if (type >= CONTROL_VALUE_BYTES && type <= CONTROL_VALUES)
        value_reader_take_word(&reader->values, word);
    else if (type < CONTROL_CHECKPOINT || type > CONTROL_LAST_TIME)
        reader->is_damaged |= word && !is_needless_mark(reader, word);
    else if (reader->is_starting)
        take_start(reader, type, control_value_of(word));
}

/* Forgets all that has been read, and goes to the start of a piece. */
static void go_to_piece(struct event_reader *reader, size_t piece)
{
    reader->next_piece = piece;
    reader->word = reader->end = NULL;
    reader->bases = (struct stream_bases){reader->bases.start_ticks};
    reader->next_frame = (struct stream_frame){0};
    reader->open_frames.count = reader->last_time = reader->last_paused = reader->cpu_time = reader->cpu_noted_at = 0;
}

/* Reads the checkpoint that begins with the next word. */
static void start_at_checkpoint(struct event_reader *reader)
{
    reader->is_starting = true;
    while (reader->is_starting && !reader->is_damaged && has_word(reader))
        take_control(reader, *reader->word++);
    reader->is_starting = false;
}

/* Under --max-size, a stream's real start may be gone, and it then opens with a checkpoint. */
static void start_at_beginning(struct event_reader *reader)
{
    go_to_piece(reader, 0);
    if (!reader->is_version_1 && has_word(reader) && control_type_of(*reader->word) == CONTROL_CHECKPOINT)
        start_at_checkpoint(reader);
}

/* Starts at the first checkpoint that omits no frame, in the pieces from `first` to `end`. Returns false without one.
 */
static bool start_within(struct event_reader *reader, size_t first, size_t end)
{
    go_to_piece(reader, first);
    for (; has_word(reader) && reader->next_piece <= end; reader->word++) {
        if (*reader->word == control_word(CONTROL_CHECKPOINT, 0)) {
            start_at_checkpoint(reader);
            return true;
        }
    }
    return false;
}

void event_reader_seek(struct event_reader *reader, uint64_t time)
{
    if (reader->is_version_1 || time <= reader->last_time)
        return;
    size_t early = 0; /* a piece whose first checkpoint is before `time`, or else the stream's start */
    for (size_t late = reader->pieces.count; early + 1 < late;) {
        size_t middle = early + (late - early) / 2;
        if (start_within(reader, middle, late) && reader->last_time < time)
            early = middle;
        else
            late = middle;
    }
    if (early)
        start_within(reader, early, reader->pieces.count);
    else
        start_at_beginning(reader);
}

static void start_reader(const struct calls_recording *recording, const struct traced_thread_file *thread,
                         struct event_reader *reader)
{
    *reader = (struct event_reader){recording, process_of_thread(recording, thread)};
    reader->bases.start_ticks = reader->process->header.start_ticks;
    reader->time_offset = reader->process->header.start_time - recording->start_time;
    vector_for_each (record, &thread->records)
        vector_push(&reader->pieces, *record);
}

/* The flushed words are cut into pieces of a buffer's size, since each flush of a whole buffer has a checkpoint. */
static void add_pieces(struct event_reader *reader, const struct thread_file *file)
{
    for (struct cursor flushed = cursor_over(file->flushed); cursor_remaining(&flushed);)
        vector_push(&reader->pieces, cursor_take(&flushed, min_u64(cursor_remaining(&flushed), CALLS_BUFFER_SIZE)));
    struct span last = file->buffer;
    if (uses_sieve(&file->header.options)) {
        thread_file_sift(file, reader->process, &reader->sifted);
        last = (struct span){(const uint8_t *)reader->sifted.items, reader->sifted.count * sizeof(uint64_t)};
    }
    vector_push(&reader->pieces, last);
}

struct error *event_reader_init(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct span bytes, struct event_reader *reader)
{
    struct thread_file file;
    start_reader(recording, thread, reader);
    if (!thread->has_no_file) {
        TRY(error_about(thread->path, thread_file_parse(bytes, &file)));
        if (file.header.options.is_summary)
            return error_about(thread->path, summary_has_no_timeline());
        reader->is_version_1 = file.header.file.version == 1;
        add_pieces(reader, &file);
    }
    start_at_beginning(reader);
    return NULL;
}

struct error *event_reader_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct event_reader *reader)
{
    struct span file = {0};
    *reader = (struct event_reader){0};
    if (!thread->has_no_file)
        TRY(file_map(thread->path, &file));
    struct error *error = event_reader_init(recording, thread, file, reader);
    reader->file = file;
    return error;
}

void event_reader_close(struct event_reader *reader)
{
    file_unmap(reader->file);
    vector_deinit(&reader->pieces);
    vector_deinit(&reader->sifted);
    vector_deinit(&reader->open_frames);
    vector_deinit(&reader->callers);
    value_reader_deinit(&reader->values);
    reader->file = (struct span){0};
}

struct error *summary_has_no_timeline(void)
{
    return error_create("was recorded with --summary, which keeps totals and no timeline; use `graft report`, export "
                        "it as folded or pprof, or record again without --summary");
}

/* Makes the module that has this number the one that is tried first. Returns false if there is none. */
static bool find_module(struct event_reader *reader, uint32_t number)
{
    if (function_of_number(reader->recording, reader->process, number) == NO_INDEX)
        return false;
    const struct numbered_module *numbered = vector_floor(&reader->process->modules, number);
    reader->first_number = (uint32_t)numbered->first_number;
    reader->first_function = reader->recording->modules.items[numbered->module].first_function;
    reader->function_count = reader->recording->modules.items[numbered->module].function_count;
    return true;
}

static inline bool is_at_event(const struct event_reader *reader)
{
    return reader->word != reader->end && event_kind_of(*reader->word) >= EVENT_ENTER;
}

/* Takes control words up to the next event. Returns false if there is none. */
static bool skip_to_event(struct event_reader *reader)
{
    while (!reader->is_damaged && has_word(reader) && !is_at_event(reader))
        take_control(reader, *reader->word++);
    return !reader->is_damaged && is_at_event(reader);
}

/* A flush may come in the middle of a native stack, so a checkpoint may lie between its callers. */
static void read_callers(struct event_reader *reader)
{
    while (has_word(reader) && control_type_of(*reader->word) <= CONTROL_LAST_TIME)
        take_control(reader, *reader->word++);
}

bool event_reader_next(struct event_reader *reader, struct call_event *event)
{
    if ((!is_at_event(reader) || reader->is_damaged) && !skip_to_event(reader))
        return false;
    uint64_t word = *reader->word++;
    uint32_t number = event_function_of(word);
    uint64_t time = time_of_event(&reader->bases, word);
    event->kind = event_kind_of(word);
    if (reader->is_version_1) {
        number |= (event->kind % 2) << EVENT_FUNCTION_BITS;
        event->kind -= event->kind % 2;
        time = reader->bases.nanoseconds +
               (uint64_t)((double)ticks_since_base(&reader->bases, word) * reader->old_tick_length);
    }
    if (number - reader->first_number >= reader->function_count && !find_module(reader, number)) {
        reader->is_damaged = true;
        return false;
    }
    event->function = reader->first_function + (number - reader->first_number);
    event->frame = place_of_event(&reader->bases, word);
    /* A pause is measured apart from the events around it, and may seem a little longer than the time between them. */
    uint64_t pause = reader->bases.paused - min_u64(reader->bases.paused, reader->last_paused);
    event->time = reader->last_time = max_u64(reader->last_time + pause, reader->time_offset + time);
    event->paused = reader->last_paused = reader->bases.paused;
    value_reader_take_event(&reader->values, (uint32_t)(word >> EVENT_FUNCTION_SHIFT), event->function, event->frame);
    reader->callers.count = 0;
    reader->is_stack_cut = false;
    if (!is_at_event(reader))
        read_callers(reader);
    return true;
}
