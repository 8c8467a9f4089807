/* Adds an event to the buffer of a thread that has ended in a tail call. A reader needs to know nothing of this, and
 * neither do the sieve and the summary, which drain that buffer. */
#include "base/files/file.h"
#include "base/memory.h"
#include "recording/calls/calls.h"
#include "recording/calls/thread_file.h"
#include "recording/folder.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The end of a thread's buffer. */
struct last_words {
    struct stream_bases bases;
    uint64_t event;  /* the last one, or zero */
    uint64_t time;   /* its time, since the process's start */
    uint64_t place;  /* of its stack frame */
    uint64_t offset; /* in the file, of the first free word */
    uint64_t room;   /* bytes from there on */
};

/* Reads the header of the process that a thread's file belongs to. Returns false if there is none. */
static bool read_process_of(const char *path, struct process_header *process)
{
    const char *dash = strrchr(path, '-');
    if (!dash)
        return false;
    char *process_path = text_format("%.*s" PROCESS_SUFFIX, (int)(dash - path), path);
    struct span bytes = {0};
    struct error *error = file_map(process_path, &bytes);
    struct cursor cursor = cursor_over(bytes);
    if (!error)
        error = file_header_read(&cursor, PROCESS_FORMAT, process, sizeof *process);
    process->host[sizeof process->host - 1] = '\0';
    bool is_read = !error;
    error_destroy(error);
    file_unmap(bytes);
    free(process_path);
    return is_read;
}

static void follow_buffer(const struct thread_file *file, struct last_words *last)
{
    const uint64_t *words = words_of(file->buffer);
    size_t count = 0;
    for (; count < word_count_of(file->buffer) && words[count]; count++) {
        if (event_kind_of(words[count]) == EVENT_CONTROL) {
            bases_take(&last->bases, words[count]);
        } else if (event_kind_of(words[count]) != EVENT_WITHIN) {
            last->event = words[count];
            last->time = time_of_event(&last->bases, last->event);
            last->place = place_of_event(&last->bases, last->event);
        }
    }
    last->offset = file->header.file.header_size + count * sizeof *words;
    uint64_t end = file->header.stale ? file->header.stale : file->header.buffer_size;
    last->room = end - min_u64(end, last->offset);
}

/* After a loss, the last event in the buffer need not be the thread's last. */
static void read_last_words(const char *path, struct last_words *last)
{
    struct span bytes = {0};
    struct thread_file file;
    struct error *error = file_map(path, &bytes);
    if (!error)
        error = thread_file_parse(bytes, &file);
    if (!error && !file.header.dropped)
        follow_buffer(&file, last);
    error_destroy(error);
    file_unmap(bytes);
}

/* The event is an EVENT_RESUME just above the stack frame, which shows no more than that the frame is gone. It comes
 * with bases of its own, in which a tick is a nanosecond. */
static void write_end(const char *path, const struct last_words *last, uint64_t time)
{
    uint64_t frame = last->place / sizeof(uint64_t) + 1;
    const uint64_t words[] = {
        control_word(CONTROL_TICKS, time),
        control_word(CONTROL_NANOSECONDS, time),
        control_word(CONTROL_FRAME_BASE, frame_base_for(frame)),
        event_word(EVENT_RESUME, event_function_of(last->event), frame, time + last->bases.start_ticks),
    };
    int descriptor = last->room < sizeof words ? -1 : open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return;
    ssize_t written = pwrite(descriptor, words, sizeof words, (off_t)last->offset);
    (void)written; /* without the event, the call only ends earlier */
    close(descriptor);
}

void end_last_tail_call(const char *path, uint64_t time)
{
    struct process_header process = {0};
    if (!read_process_of(path, &process) || !traced_process_has_ended(&process))
        return;
    struct last_words last = {.bases.start_ticks = process.start_ticks};
    read_last_words(path, &last);
    if (event_kind_of(last.event) == EVENT_UNWATCHED && time > process.start_time + last.time)
        write_end(path, &last, time - process.start_time);
}
