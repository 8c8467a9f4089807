/* One thread in DynamoRIO's format: records of a type, a size and a value. */
#include "base/numbers.h"
#include "recording/replay.h"
#include "report/attribution.h"
#include "report/gzip.h"
#include "report/memory.h"

#include <string.h>

enum dr_type {
    DR_LOAD = 0,
    DR_STORE = 1,
    DR_PREFETCH = 2,
    DR_PLAIN = 10,
    DR_JUMP = 11,
    DR_INDIRECT_JUMP = 12,
    DR_CALL = 14,
    DR_INDIRECT_CALL = 15,
    DR_RETURN = 16,
    DR_THREAD = 22,
    DR_THREAD_EXIT = 23,
    DR_PROCESS = 24,
    DR_HEADER = 25,
    DR_FOOTER = 26,
    DR_MARKER = 28,
    DR_NEXT_ROUND = 29,
    DR_ENCODING = 47,
    DR_TAKEN = 48,
    DR_NOT_TAKEN = 49,
};

enum dr_marker {
    DR_TIME = 2,
    DR_CPU = 3,
    DR_FILE_TYPE = 9,
    DR_LINE_SIZE = 10,
    DR_VERSION = 12,
    DR_PHYSICAL = 15,
    DR_NO_PHYSICAL = 16,
    DR_VIRTUAL = 17,
    DR_PAGE_SIZE = 18,
    DR_TARGET = 29,
};

enum {
    FORMAT_VERSION = 7,
    X86_64_WITH_ENCODINGS = 0x240,
    LINE_BYTES = 64,
};

#define MICROSECONDS_FROM_1601_TO_1970 UINT64_C(11644473600000000)

struct __attribute__((packed)) dr_record {
    uint16_t type;
    uint16_t size;
    uint64_t value;
};

struct dr_writer {
    const struct memory_recording *recording;
    FILE *stream;
    byte_buffer bytes;
    struct map encoded;        /* the step that last ran at each address, plus one */
    struct trace_record fetch; /* the last */
    uint32_t last_step;
    size_t branch_place; /* of the record that waits to learn where that went, plus one */
    bool has_time;
};

static void put(struct dr_writer *writer, enum dr_type type, uint64_t size, uint64_t value)
{
    buffer_append(&writer->bytes, &(struct dr_record){(uint16_t)type, (uint16_t)size, value}, sizeof(struct dr_record));
}

static void put_time(struct dr_writer *writer, uint64_t time, uint32_t cpu)
{
    put(writer, DR_MARKER, DR_TIME, time / 1000 + MICROSECONDS_FROM_1601_TO_1970);
    put(writer, DR_MARKER, DR_CPU, cpu);
    writer->has_time = true;
}

static void resolve_branch(struct dr_writer *writer, uint64_t next)
{
    if (!writer->branch_place)
        return;
    struct dr_record *record = (struct dr_record *)(writer->bytes.items + writer->branch_place - 1);
    if (record->type == DR_MARKER)
        record->value = next;
    else if (next != record->value + record->size)
        record->type = DR_TAKEN;
    writer->branch_place = 0;
}

static void put_encoding(struct dr_writer *writer, const struct trace_record *fetch)
{
    uint64_t *encoded = map_at(&writer->encoded, fetch->address & INT64_MAX);
    if (*encoded == (uint64_t)fetch->step + 1)
        return;
    struct step_place place = place_of_step(writer->recording, fetch->step);
    struct cursor code = cursor_at(place.code->code, place.address);
    *encoded = (uint64_t)fetch->step + 1;
    for (size_t done = 0; done < fetch->size; done += sizeof(uint64_t)) {
        uint64_t bytes = 0;
        size_t size = min_u64(fetch->size - done, sizeof bytes);
        cursor_read(&code, &bytes, size);
        put(writer, DR_ENCODING, size, bytes);
    }
}

static void put_fetch(struct dr_writer *writer, const struct trace_record *fetch)
{
    static const enum dr_type types[FETCH_FLOWS] = {DR_PLAIN,         DR_JUMP,          DR_NOT_TAKEN, DR_CALL,
                                                    DR_INDIRECT_JUMP, DR_INDIRECT_CALL, DR_RETURN,    DR_PLAIN};
    enum dr_type type = types[fetch->flow];
    resolve_branch(writer, fetch->address);
    if (type == DR_INDIRECT_JUMP || type == DR_INDIRECT_CALL || type == DR_RETURN) {
        writer->branch_place = writer->bytes.count + 1;
        put(writer, DR_MARKER, DR_TARGET, 0);
    }
    put_encoding(writer, fetch);
    if (type == DR_NOT_TAKEN)
        writer->branch_place = writer->bytes.count + 1;
    put(writer, type, fetch->size, fetch->address);
    writer->fetch = *fetch;
    writer->last_step = fetch->step;
}

static void put_access(struct dr_writer *writer, const struct trace_record *record)
{
    static const enum dr_type types[] = {
        [ACCESS_LOAD] = DR_LOAD, [ACCESS_STORE] = DR_STORE, [ACCESS_PREFETCH] = DR_PREFETCH};
    if (record->step <= writer->last_step)
        put(writer, DR_NEXT_ROUND, writer->fetch.size, writer->fetch.address);
    writer->last_step = record->step;
    put(writer, types[record->type], record->size, record->address);
}

static void put_page(struct dr_writer *writer, uint64_t page, uint64_t physical)
{
    if (physical != PAGE_UNAVAILABLE)
        put(writer, DR_MARKER, DR_PHYSICAL, physical);
    put(writer, DR_MARKER, physical == PAGE_UNAVAILABLE ? DR_NO_PHYSICAL : DR_VIRTUAL, page);
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct dr_writer *writer = context;
    for (const struct trace_record *record = batch->records; record < batch->records + batch->count; record++) {
        if (record->type == RECORD_TIME)
            put_time(writer, record->address, record->step);
        else if (record->type == ACCESS_FETCH)
            put_fetch(writer, record);
        else if (record->type <= ACCESS_PREFETCH)
            put_access(writer, record);
        else if (record->type == RECORD_PAGE)
            put_page(writer, record->address, batch->physicals.items[record->step]);
        if (!writer->branch_place && writer->bytes.count >= GZIP_CHUNK_SIZE)
            drain_buffer(&writer->bytes, true, writer->stream);
    }
    return !ferror(writer->stream);
}

struct error *export_drmemtrace(struct memory_recording *recording, const struct memory_thread *thread, uint32_t id,
                                FILE *stream)
{
    struct dr_writer writer = {recording, stream};
    put(&writer, DR_HEADER, 0, FORMAT_VERSION);
    put(&writer, DR_MARKER, DR_VERSION, FORMAT_VERSION);
    put(&writer, DR_MARKER, DR_FILE_TYPE, X86_64_WITH_ENCODINGS);
    put(&writer, DR_THREAD, sizeof id, id);
    put(&writer, DR_PROCESS, sizeof id, thread->process->header.process);
    put(&writer, DR_MARKER, DR_LINE_SIZE, LINE_BYTES);
    put(&writer, DR_MARKER, DR_PAGE_SIZE, PAGE_BYTES);
    struct error *error = trace_replay_thread(recording, thread, (struct trace_sink){&writer, take_batch});
    if (!writer.has_time)
        put_time(&writer, thread->process->header.start_time, 0);
    resolve_branch(&writer, writer.fetch.address + writer.fetch.size);
    put(&writer, DR_THREAD_EXIT, sizeof id, id);
    put(&writer, DR_FOOTER, 0, 0);
    drain_buffer(&writer.bytes, true, stream);
    vector_deinit(&writer.bytes);
    map_deinit(&writer.encoded);
    return error;
}
