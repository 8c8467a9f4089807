/* Fuzzes the reader of `calls` recordings. The input is a process's file, a thread's file and a flight file, of which
 * the last two start at their magic. One module with a few functions stands for whichever the notes name. */
#include "base/memory.h"
#include "fuzz.h"
#include "recording/calls/flight_format.h"
#include "recording/calls/summary.h"
#include "recording/calls/thread_file.h"
#include "report/names.h"
#include "report/timeline.h"
#include "report/value_text.h"

#include <string.h>

enum {
    FUNCTIONS = 64
};

static void check_values(const value_words *words)
{
    char *text = arguments_text(words);
    char *again = printable(text);
    require(strcmp(text, again) == 0, "values stay text");
    free(again);
    free(text);
}

/* Returns the time of the last step. */
static uint64_t check_steps(struct timeline *timeline)
{
    uint64_t last_time = 0;
    uint32_t depth = 0;
    for (const struct timeline_step *step; (step = timeline_next(timeline)); last_time = step->time) {
        require(step->function < FUNCTIONS, "a step names a function");
        require(step->time >= last_time, "time never runs backwards");
        require(step->depth == (step_opens(step) ? depth++ : --depth), "frames nest");
        if (timeline_values(timeline))
            check_values(timeline_values(timeline));
    }
    require(!depth, "every frame is closed");
    return last_time;
}

static uint64_t read_timeline(const struct calls_recording *recording, const struct traced_thread_file *thread,
                              struct span stream, uint64_t from)
{
    uint64_t last_time = 0;
    struct timeline timeline = {.thread = thread};
    if (succeeds(event_reader_init(recording, thread, stream, &timeline.reader))) {
        timeline_start(&timeline, from);
        last_time = check_steps(&timeline);
    }
    succeeds(timeline_close(&timeline));
    return last_time;
}

static void read_summary(const struct traced_process *process, struct span stream)
{
    struct thread_summary summary;
    if (succeeds(thread_summary_read(process, stream, &summary)))
        for (uint32_t i = 0; i < summary.row_count; i += summary.rows[i].key < SUMMARY_CELL ? SUMMARY_CHAIN_ROWS : 1)
            require(summary.rows[i].owner <= i, "a row belongs to an earlier one");
    thread_summary_deinit(&summary);
}

static void read_threads(struct calls_recording *recording, struct span stream, struct span flight)
{
    struct thread_file file;
    if (succeeds(thread_file_parse(stream, &file))) {
        vector_push(&recording->threads, (struct traced_thread_file){0, file.header, text_copy("the stream")});
        if (file.header.options.is_summary)
            read_summary(recording->processes.items, stream);
    }
    if (succeeds(calls_recording_add_flight(recording, "the flight file", flight)))
        join_flight_records(recording);
    vector_for_each (thread, &recording->threads)
        read_timeline(recording, thread, stream, read_timeline(recording, thread, stream, 0) / 4 * 3);
}

static uint64_t first_key(struct span process)
{
    struct cursor cursor = cursor_over(process);
    cursor_take(&cursor, sizeof(struct process_header) + offsetof(struct process_note, key));
    return cursor_u64(&cursor);
}

/* Cuts off what starts at the magic, and returns a copy of it that is aligned, and in which a read past the end is
 * seen.
 */
static byte_buffer cut_off_file(struct span *input, const char *magic)
{
    byte_buffer file = {0};
    const uint8_t *start = memmem(input->bytes, input->size, magic, strlen(magic));
    if (start) {
        buffer_append(&file, start, input->size - (size_t)(start - input->bytes));
        input->size = (size_t)(start - input->bytes);
        vector_trim(&file);
    }
    return file;
}

/* The ID of the process that wrote the ring's first record. */
static uint64_t first_process(struct span flight)
{
    struct flight_record record = {0};
    byte_buffer rest = flight.size ? cut_off_file(&flight, CALLS_MAGIC) : (byte_buffer){0};
    if (rest.count >= sizeof record)
        memcpy(&record, rest.items, sizeof record);
    vector_deinit(&rest);
    return record.process;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct span process = {bytes, size};
    byte_buffer flight = cut_off_file(&process, FLIGHT_MAGIC);
    byte_buffer stream = cut_off_file(&process, CALLS_MAGIC);
    struct traced_module module = {.module.header.key = first_key(process), .function_count = FUNCTIONS};
    struct traced_function functions[FUNCTIONS];
    for (size_t i = 0; i < FUNCTIONS; i++)
        functions[i] = (struct traced_function){.name = i % 4 ? "one" : "another", .is_import = i % 3 == 0};
    struct calls_recording recording = {.modules = {&module, 1, 1}, .functions = {functions, FUNCTIONS, FUNCTIONS}};
    if (succeeds(calls_recording_add_process(&recording, first_process(buffer_span(&flight, 0)), process)))
        read_threads(&recording, buffer_span(&stream, 0), buffer_span(&flight, 0));
    recording.modules = (__typeof__(recording.modules)){0};
    recording.functions = (__typeof__(recording.functions)){0};
    calls_recording_deinit(&recording);
    vector_deinit(&stream);
    vector_deinit(&flight);
    return 0;
}
