/* Writes the Chrome and the Perfetto export. One loop walks each thread's track, and each format supplies a function
 * that begins a thread and one that writes a step. */
#include "report/export/timeline_exports.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "report/export/protobuf.h"
#include "report/json.h"
#include "report/names.h"
#include "report/track.h"

#include <inttypes.h>

enum {
    HOST_SHIFT = 22 /* a process ID has this many bits; the host's number goes above them */
};

struct exported_name {
    char *quoted;         /* for Chrome: the name as a JSON string */
    uint32_t interned_in; /* for Perfetto: the last sequence in which it was defined */
};

/* The texts that a step may carry beside its name and time. */
enum {
    ANNOTATIONS = 3
};

static const char *const annotation_names[ANNOTATIONS] = {"stack", "arguments", "result"};

struct exporter {
    const struct call_trace *trace;
    FILE *output;
    void (*begin_thread)(struct exporter *exporter);
    void (*put_step)(struct exporter *exporter, const struct track_step *next, const char *const *annotations);

    struct tree_thread thread; /* the one being exported */
    const char *process_name;
    uint32_t sequence;   /* the thread's number, from one */
    uint64_t process_id; /* with the host's number, so that it is unique over all hosts */
    uint64_t thread_id;  /* with the host's number too */
    text_vector hosts;
    VECTOR(struct exported_name) names; /* by function */
    byte_buffer packet;
    byte_buffer message;
    byte_buffer inner;
};

/* The native stack of a call, as lines of one text; NULL if it has none. */
static char *stack_text(const struct call_details *details)
{
    byte_buffer text = {0};
    vector_for_each (line, &details->stack)
        buffer_print(&text, "%s%s", text.count ? "\n" : "", *line);
    if (text.count)
        buffer_u8(&text, 0);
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

static void begin_thread(struct exporter *exporter, const struct track_owner *thread)
{
    exporter->thread = thread->thread;
    exporter->process_name = thread->process_name;
    exporter->sequence++;
    uint64_t host = host_number(&exporter->hosts, thread->thread.host ? thread->thread.host : "") << HOST_SHIFT;
    exporter->process_id = host | exporter->thread.process;
    exporter->thread_id = host | exporter->thread.thread;
    exporter->begin_thread(exporter);
}

static struct error *export_thread(struct exporter *exporter, size_t thread)
{
    const struct call_trace *trace = exporter->trace;
    struct track track;
    struct error *error = track_open(trace, thread, trace->filter, true, &track);
    const struct track_step *next = error ? NULL : track_next(&track);
    if (next || !filter_is_set(trace->filter))
        begin_thread(exporter, &trace->threads.items[thread]);
    for (; next && !ferror(exporter->output); next = track_next(&track)) {
        while (exporter->names.count <= next->step.function)
            vector_push(&exporter->names, (struct exported_name){0});
        char *stack = step_opens(&next->step) ? stack_text(next->details) : NULL;
        const char *annotations[ANNOTATIONS] = {stack, step_opens(&next->step) ? next->details->arguments : NULL,
                                                step_opens(&next->step) ? NULL : next->details->result};
        exporter->put_step(exporter, next, annotations);
        free(stack);
    }
    return error_first(error, track_close(&track));
}

static struct error *export_threads(struct exporter *exporter)
{
    struct error *error = NULL;
    for (size_t i = 0; !error && i < exporter->trace->threads.count; i++)
        error = export_thread(exporter, i);
    vector_for_each (name, &exporter->names)
        free(name->quoted);
    vector_deinit(&exporter->names);
    vector_deinit(&exporter->packet);
    vector_deinit(&exporter->message);
    vector_deinit(&exporter->inner);
    texts_deinit(&exporter->hosts);
    return error;
}

static char *process_name(const struct exporter *exporter)
{
    const struct tree_thread *thread = &exporter->thread;
    char *name = thread->rank == NO_RANK
                     ? text_copy(exporter->process_name)
                     : text_format("rank %" PRIu32 ": %s on %s", thread->rank, exporter->process_name, thread->host);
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

static void put_chrome_step(struct exporter *exporter, const struct track_step *next, const char *const *annotations)
{
    const struct timeline_step *step = &next->step;
    char **name = &exporter->names.items[step->function].quoted;
    *name = *name ? *name : quoted(trace_name(exporter->trace, step->function));
    fprintf(exporter->output,
            ",\n{\"ph\":\"%c\",\"name\":%s,\"ts\":%" PRIu64 ".%03" PRIu64 ",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64,
            step_opens(step) ? 'B' : 'E', *name, step->time / 1000, step->time % 1000, exporter->process_id,
            exporter->thread_id);
    bool has_any = false;
    for (size_t i = 0; i < ANNOTATIONS; i++) {
        char *literal = annotations[i] ? quoted(annotations[i]) : NULL;
        if (literal)
            fprintf(exporter->output, "%s\"%s\":%s", has_any ? "," : ",\"args\":{", annotation_names[i], literal);
        has_any |= literal != NULL;
        free(literal);
    }
    fputs(has_any ? "}}" : "}", exporter->output);
}

struct error *export_chrome(const struct call_trace *trace, FILE *output)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", output);
    TRY(export_threads(&(struct exporter){trace, output, begin_chrome_thread, put_chrome_step}));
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
    char *name = printable(trace_name(exporter->trace, function));
    protobuf_number(&exporter->inner, NAME_ID, function + 1);
    protobuf_text(&exporter->inner, NAME_TEXT, name);
    protobuf_nested(&exporter->message, INTERNED_EVENT_NAME, &exporter->inner);
    protobuf_nested(&exporter->packet, PACKET_INTERNED_DATA, &exporter->message);
    exporter->names.items[function].interned_in = exporter->sequence;
    free(name);
}

static void put_perfetto_step(struct exporter *exporter, const struct track_step *next, const char *const *annotations)
{
    const struct timeline_step *step = &next->step;
    protobuf_number(&exporter->packet, PACKET_TIMESTAMP, step->time);
    if (exporter->names.items[step->function].interned_in != exporter->sequence)
        intern_name(exporter, step->function);
    protobuf_number(&exporter->message, EVENT_TYPE, step_opens(step) ? SLICE_BEGIN : SLICE_END);
    protobuf_number(&exporter->message, EVENT_TRACK, exporter->sequence);
    if (step_opens(step))
        protobuf_number(&exporter->message, EVENT_NAME_ID, step->function + 1);
    for (size_t i = 0; i < ANNOTATIONS; i++) {
        if (!annotations[i])
            continue;
        protobuf_text(&exporter->inner, ANNOTATION_NAME, annotation_names[i]);
        protobuf_text(&exporter->inner, ANNOTATION_TEXT, annotations[i]);
        protobuf_nested(&exporter->message, EVENT_ANNOTATION, &exporter->inner);
    }
    protobuf_nested(&exporter->packet, PACKET_TRACK_EVENT, &exporter->message);
    write_packet(exporter, NEEDS_STATE);
}

struct error *export_perfetto(const struct call_trace *trace, FILE *output)
{
    return export_threads(&(struct exporter){trace, output, begin_perfetto_thread, put_perfetto_step});
}
