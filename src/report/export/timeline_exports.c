/* Writes the Chrome and the Perfetto export. One loop walks each thread's timeline, and each format supplies a function
 * that begins a thread and one that writes a step. */
#include "report/export/timeline_exports.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/export/protobuf.h"
#include "report/json.h"
#include "report/names.h"
#include "report/timeline.h"

#include <inttypes.h>

enum {
    HOST_SHIFT = 22 /* a process ID has this many bits; the host's number goes above them */
};

struct exporter {
    const struct trace_names *names;
    FILE *output;
    void (*begin_thread)(struct exporter *exporter);
    void (*put_step)(struct exporter *exporter, const struct timeline_step *step, const char *stack);

    struct tree_thread thread; /* the one being exported */
    uint32_t sequence;         /* its number, from one */
    uint64_t process_id;       /* with the host's number, so that it is unique over all hosts */
    uint64_t thread_id;        /* with the host's number too */
    char **quoted_names;       /* for Chrome, by function: its name as a JSON string */
    uint32_t *interned_in;     /* for Perfetto, by function: the last sequence in which its name was defined */
    byte_buffer packet;
    byte_buffer message;
    byte_buffer inner;
};

/* The native stack of the last call, as lines of one text; NULL if it has none. */
static char *stack_text(const struct trace_names *names, const struct event_reader *reader)
{
    text_vector lines = {0};
    byte_buffer text = {0};
    trace_describe_stack(names, reader, &lines);
    vector_for_each (line, &lines) {
        char *shown = printable(*line);
        buffer_print(&text, "%s%s", text.count ? "\n" : "", shown);
        free(shown);
    }
    if (text.count)
        buffer_u8(&text, 0);
    texts_deinit(&lines);
    return (char *)text.items;
}

static uint64_t host_number(text_vector *hosts, const char *host)
{
    vector_for_each (known, hosts)
        if (strcmp(*known, host) == 0)
            return (uint64_t)(known - hosts->items);
    vector_push(hosts, text_copy(host));
    return hosts->count - 1;
}

static struct error *export_thread(struct exporter *exporter, const struct traced_thread_file *thread,
                                   text_vector *hosts)
{
    struct timeline timeline;
    struct error *error = timeline_open(exporter->names->recording, thread, &timeline);
    exporter->thread = trace_thread(exporter->names->recording, thread);
    exporter->sequence++;
    uint64_t host = host_number(hosts, exporter->thread.host) << HOST_SHIFT;
    exporter->process_id = host | exporter->thread.process;
    exporter->thread_id = host | exporter->thread.thread;
    exporter->begin_thread(exporter);
    for (const struct timeline_step *step; !error && !ferror(exporter->output) && (step = timeline_next(&timeline));) {
        char *stack = step->kind == STEP_CALL ? stack_text(exporter->names, &timeline.reader) : NULL;
        exporter->put_step(exporter, step, stack);
        free(stack);
    }
    return error_first(error, timeline_close(&timeline));
}

static struct error *export_threads(struct exporter *exporter)
{
    const struct calls_recording *recording = exporter->names->recording;
    text_vector hosts = {0};
    struct error *error = NULL;
    exporter->quoted_names = allocate(recording->functions.count, sizeof *exporter->quoted_names);
    exporter->interned_in = allocate(recording->functions.count, sizeof *exporter->interned_in);
    for (size_t i = 0; !error && i < recording->threads.count; i++)
        error = export_thread(exporter, &recording->threads.items[i], &hosts);
    texts_deinit(&(text_vector){exporter->quoted_names, recording->functions.count, 0});
    free(exporter->interned_in);
    vector_deinit(&exporter->packet);
    vector_deinit(&exporter->message);
    vector_deinit(&exporter->inner);
    texts_deinit(&hosts);
    return error;
}

static char *process_name(const struct exporter *exporter)
{
    const struct calls_recording *recording = exporter->names->recording;
    const struct process_header *process =
        &process_of_thread(recording, &recording->threads.items[exporter->sequence - 1])->header;
    char *name = process->rank == NO_RANK
                     ? text_copy(process->name)
                     : text_format("rank %" PRIu32 ": %s on %s", process->rank, process->name, process->host);
    char *valid = printable(name);
    free(name);
    return valid;
}

static char *quoted(const char *text)
{
    json_t *value = json_text(text);
    char *literal = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return literal;
}

static void begin_chrome_thread(struct exporter *exporter)
{
    char *process = process_name(exporter);
    for (size_t i = 0; i < 2; i++) {
        char *name = quoted(i ? exporter->thread.name : process);
        fprintf(exporter->output,
                "%s\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64
                ",\"args\":{\"name\":%s}}",
                i || exporter->sequence > 1 ? "," : "", i ? "thread" : "process", exporter->process_id,
                exporter->thread_id, name);
        free(name);
    }
    free(process);
}

static void put_chrome_step(struct exporter *exporter, const struct timeline_step *step, const char *stack)
{
    char **name = &exporter->quoted_names[step->function];
    *name = *name ? *name : quoted(trace_function_name(exporter->names, step->function));
    char *literal = stack ? quoted(stack) : NULL;
    fprintf(exporter->output,
            ",\n{\"ph\":\"%c\",\"name\":%s,\"ts\":%" PRIu64 ".%03" PRIu64 ",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64
            "%s%s%s}",
            step_opens(step) ? 'B' : 'E', *name, step->time / 1000, step->time % 1000, exporter->process_id,
            exporter->thread_id, literal ? ",\"args\":{\"stack\":" : "", literal ? literal : "", literal ? "}" : "");
    free(literal);
}

struct error *export_chrome(const struct trace_names *names, FILE *output)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", output);
    TRY(export_threads(&(struct exporter){names, output, begin_chrome_thread, put_chrome_step}));
    fputs("\n]}\n", output);
    return NULL;
}

/* Perfetto's field numbers, named MESSAGE_FIELD. */
enum {
    TRACE_PACKET = 1,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,
    TRACK_UUID = 1,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    ANNOTATION_TEXT = 6,
    ANNOTATION_NAME = 10,
    INTERNED_EVENT_NAME = 2,
    NAME_ID = 1,
    NAME_TEXT = 2,

    /* Values of PACKET_SEQUENCE_FLAGS and of EVENT_TYPE. */
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
    SLICE_BEGIN = 1,
    SLICE_END = 2,
};

static void write_packet(struct exporter *exporter, uint32_t flags)
{
    protobuf_number(&exporter->packet, PACKET_SEQUENCE, exporter->sequence);
    protobuf_number(&exporter->packet, PACKET_SEQUENCE_FLAGS, flags);
    protobuf_nested(&exporter->message, TRACE_PACKET, &exporter->packet);
    fwrite(exporter->message.items, 1, exporter->message.count, exporter->output);
    exporter->message.count = 0;
}

static void write_track(struct exporter *exporter, uint64_t uuid, uint32_t field)
{
    protobuf_number(&exporter->message, TRACK_UUID, uuid);
    protobuf_nested(&exporter->message, field, &exporter->inner);
    protobuf_nested(&exporter->packet, PACKET_TRACK_DESCRIPTOR, &exporter->message);
    write_packet(exporter, STATE_CLEARED);
}

static void begin_perfetto_thread(struct exporter *exporter)
{
    char *process = process_name(exporter);
    char *thread = printable(exporter->thread.name);
    protobuf_number(&exporter->inner, PROCESS_PID, exporter->process_id);
    protobuf_text(&exporter->inner, PROCESS_NAME, process);
    write_track(exporter, exporter->process_id << 32, TRACK_PROCESS);
    protobuf_number(&exporter->inner, THREAD_PID, exporter->process_id);
    protobuf_number(&exporter->inner, THREAD_TID, exporter->thread_id);
    protobuf_text(&exporter->inner, THREAD_NAME, thread);
    write_track(exporter, exporter->sequence, TRACK_THREAD);
    free(thread);
    free(process);
}

static void intern_name(struct exporter *exporter, uint32_t function)
{
    char *name = printable(trace_function_name(exporter->names, function));
    protobuf_number(&exporter->inner, NAME_ID, function + 1);
    protobuf_text(&exporter->inner, NAME_TEXT, name);
    protobuf_nested(&exporter->message, INTERNED_EVENT_NAME, &exporter->inner);
    protobuf_nested(&exporter->packet, PACKET_INTERNED_DATA, &exporter->message);
    exporter->interned_in[function] = exporter->sequence;
    free(name);
}

static void put_perfetto_step(struct exporter *exporter, const struct timeline_step *step, const char *stack)
{
    protobuf_number(&exporter->packet, PACKET_TIMESTAMP, step->time);
    if (exporter->interned_in[step->function] != exporter->sequence)
        intern_name(exporter, step->function);
    protobuf_number(&exporter->message, EVENT_TYPE, step_opens(step) ? SLICE_BEGIN : SLICE_END);
    protobuf_number(&exporter->message, EVENT_TRACK, exporter->sequence);
    if (step_opens(step))
        protobuf_number(&exporter->message, EVENT_NAME_ID, step->function + 1);
    if (stack) {
        protobuf_text(&exporter->inner, ANNOTATION_NAME, "stack");
        protobuf_text(&exporter->inner, ANNOTATION_TEXT, stack);
        protobuf_nested(&exporter->message, EVENT_ANNOTATION, &exporter->inner);
    }
    protobuf_nested(&exporter->packet, PACKET_TRACK_EVENT, &exporter->message);
    write_packet(exporter, NEEDS_STATE);
}

struct error *export_perfetto(const struct trace_names *names, FILE *output)
{
    return export_threads(&(struct exporter){names, output, begin_perfetto_thread, put_perfetto_step});
}
