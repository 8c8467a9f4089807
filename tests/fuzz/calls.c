/* Fuzzes the reader of `calls` recordings. The input is a process's file, and then a thread's file, which starts at its
 * magic and is read as a timeline. One module with a few functions stands for whichever the notes name. */
#include "fuzz.h"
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

static void check_steps(struct timeline *timeline)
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
}

static void read_stream(const struct calls_recording *recording, struct span stream)
{
    char path[] = "the stream";
    const struct traced_thread_file thread = {.path = path};
    struct timeline timeline = {.thread = &thread};
    if (succeeds(event_reader_init(recording, &thread, stream, &timeline.reader)))
        check_steps(&timeline);
    succeeds(timeline_close(&timeline));
}

static uint64_t first_key(struct span process)
{
    struct cursor cursor = cursor_over(process);
    cursor_take(&cursor, sizeof(struct process_header) + offsetof(struct process_note, key));
    return cursor_u64(&cursor);
}

/* Builds a thread's file. An input is too short to fill a real buffer, so its words serve as the flushed ones too. */
static byte_buffer spread_out(struct span stream)
{
    byte_buffer file = {0};
    buffer_append(&file, stream.bytes, stream.size);
    struct calls_header header = {0};
    struct cursor cursor = cursor_over(stream);
    if (cursor_read(&cursor, &header, sizeof header) && header.flushed && stream.size < CALLS_BUFFER_SIZE) {
        memset(buffer_extend(&file, CALLS_BUFFER_SIZE - stream.size), 0, CALLS_BUFFER_SIZE - stream.size);
        buffer_append(&file, stream.bytes + sizeof header, stream.size - sizeof header);
    }
    vector_trim(&file); /* so that a read past the end is seen */
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const uint8_t *magic = memmem(bytes, size, CALLS_MAGIC, strlen(CALLS_MAGIC));
    struct span process = {bytes, magic ? (size_t)(magic - bytes) : size};
    struct traced_module module = {.module.header.key = first_key(process), .function_count = FUNCTIONS};
    struct traced_function functions[FUNCTIONS];
    for (size_t i = 0; i < FUNCTIONS; i++)
        functions[i] = (struct traced_function){.name = i % 4 ? "one" : "another", .is_import = i % 3 == 0};
    struct calls_recording recording = {.modules = {&module, 1, 1}, .functions = {functions, FUNCTIONS, FUNCTIONS}};
    if (succeeds(calls_recording_add_process(&recording, 1, process))) {
        byte_buffer stream = spread_out((struct span){bytes + process.size, size - process.size});
        read_stream(&recording, buffer_span(&stream, 0));
        vector_deinit(&stream);
    }
    recording.modules = (__typeof__(recording.modules)){0};
    recording.functions = (__typeof__(recording.functions)){0};
    calls_recording_deinit(&recording);
    return 0;
}
