/* Writes DynamoRIO's format, in which each record has a type, a size and a value.
 *
 * Some of its records tell the future: whether a branch is taken, where an indirect branch goes, and where a signal
 * handler will return to. Those are written with a guess and corrected later, so the output is held in memory until no
 * record waits for its correction. */
#include "report/export/drmemtrace.h"

#include "base/numbers.h"
#include "binary/x86/decode.h"
#include "report/attribution.h"
#include "report/export/gzip.h"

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
    DR_SIGNAL = 0,
    DR_SIGNAL_RETURN = 1,
    DR_TIME = 2,
    DR_CPU = 3,
    DR_FILE_TYPE = 9,
    DR_LINE_SIZE = 10,
    DR_VERSION = 12,
    DR_WINDOW = 14,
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
    MAX_HELD_BYTES = 16 * GZIP_CHUNK_SIZE, /* a handler may never return */
};

#define MICROSECONDS_FROM_1601_TO_1970 UINT64_C(11644473600000000)

struct __attribute__((packed)) dr_record {
    uint16_t type;
    uint16_t size;
    uint64_t value;
};

struct dr_instruction {
    struct trace_record fetch; /* of size zero if there is none */
    uint64_t target;           /* of a direct branch; otherwise the address behind it */
    size_t branch_place;       /* of the record that waits to learn where it went, plus one */
};

/* A signal handler that has not returned yet. Where the signal struck shows only when it does. */
struct interruption {
    struct dr_instruction last; /* the instruction before the handler */
    size_t marker_place;        /* the offset in `bytes` of the DR_SIGNAL marker, which is corrected then */
    int64_t depth;              /* the writer's `depth` at that time */
};

/* An instruction whose encoding has been written. The format wants that only once, unless the code at the address
 * changes. */
struct dr_code {
    uint32_t step;    /* plus one */
    int32_t distance; /* to the instruction's `target` */
};

struct dr_writer {
    const struct memory_recording *recording;
    FILE *stream;
    byte_buffer bytes;
    struct map codes; /* the dr_code that last ran at each address */
    struct dr_instruction last;
    uint32_t last_step;
    VECTOR(struct interruption) interruptions;
    int64_t depth; /* calls less returns */
    uint64_t window;
    struct trace_record held_time; /* a time marker that is still to be written; its address is zero if none is */
    bool has_time;
    bool follows_gap;
    bool follows_region;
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

static bool is_indirect(enum fetch_flow flow)
{
    return flow == FETCH_INDIRECT_JUMP || flow == FETCH_INDIRECT_CALL || flow == FETCH_RETURN;
}

static bool is_call(enum fetch_flow flow)
{
    return flow == FETCH_CALL || flow == FETCH_INDIRECT_CALL;
}

static uint64_t end_of(const struct dr_instruction *instruction)
{
    return instruction->fetch.address + instruction->fetch.size;
}

static bool can_reach(const struct dr_instruction *from, uint64_t address)
{
    enum fetch_flow flow = from->fetch.flow;
    return address == from->target || is_indirect(flow) || (flow == FETCH_BRANCH && address == end_of(from));
}

/* Writes the held time marker, unless the last instruction was a branch. Readers switch threads at time markers, and
 * the format allows no switch between a branch and its target. */
static void release_time(struct dr_writer *writer)
{
    enum fetch_flow flow = writer->last.fetch.flow;
    if (!writer->held_time.address || (flow != FETCH_PLAIN && flow != FETCH_SYSTEM_CALL))
        return;
    put_time(writer, writer->held_time.address, writer->held_time.step);
    writer->held_time.address = 0;
}

static struct dr_record *record_at(struct dr_writer *writer, size_t place)
{
    return (struct dr_record *)(writer->bytes.items + place);
}

/* Corrects the last instruction's record, if it is a branch, now that the next address is known. */
static void resolve_branch(struct dr_writer *writer, uint64_t next)
{
    if (!writer->last.branch_place)
        return;
    struct dr_record *record = record_at(writer, writer->last.branch_place - 1);
    if (record->type == DR_MARKER)
        record->value = next;
    else
        record->type = next == end_of(&writer->last) ? DR_NOT_TAKEN : DR_TAKEN;
}

/* Marks the start of a handler, with a guess at where it will return to. The guess stands if it is never seen to
 * return. */
static void put_signal(struct dr_writer *writer)
{
    const struct dr_instruction *last = &writer->last;
    if (!last->fetch.size)
        return;
    uint64_t guess = last->fetch.flow == FETCH_BRANCH ? end_of(last) : last->target;
    resolve_branch(writer, guess);
    vector_push(&writer->interruptions, (struct interruption){*last, writer->bytes.count, writer->depth});
    put(writer, DR_MARKER, DR_SIGNAL, guess);
    writer->last = (struct dr_instruction){0};
}

/* Whether the interrupted code resumes at `address`. A handler's return has no record. It shows as one return too many,
 * or as a gap that ends where the signal struck. */
static bool resumes(const struct dr_writer *writer, const struct interruption *interruption, uint64_t address)
{
    bool may_have_left =
        writer->depth < interruption->depth || (writer->follows_gap && !is_indirect(interruption->last.fetch.flow));
    return writer->last.fetch.size && may_have_left && can_reach(&interruption->last, address);
}

/* Marks the return of the handler, if any, whose interrupted code resumes at `address`. Handlers that started later and
 * were left by a jump are ended too, since readers pair the markers up. */
static void put_signal_returns(struct dr_writer *writer, uint64_t address)
{
    for (size_t i = writer->interruptions.count; i-- > 0;) {
        const struct interruption *interruption = &writer->interruptions.items[i];
        if (!resumes(writer, interruption, address))
            continue;
        resolve_branch(writer, address);
        record_at(writer, interruption->marker_place)->value = address;
        for (; writer->interruptions.count > i; writer->interruptions.count--)
            put(writer, DR_MARKER, DR_SIGNAL_RETURN, end_of(&writer->last));
        writer->last = interruption->last;
        writer->depth = interruption->depth;
    }
}

/* Marks a gap. The format leaves out instructions by starting a new window. Readers count windows only if the first is
 * numbered zero. */
static void put_window(struct dr_writer *writer)
{
    if (!writer->window)
        put(writer, DR_MARKER, DR_WINDOW, 0);
    put(writer, DR_MARKER, DR_WINDOW, ++writer->window);
}

static void arrive_at(struct dr_writer *writer, uint64_t address)
{
    release_time(writer);
    if (writer->follows_gap && is_call(writer->last.fetch.flow) && address == end_of(&writer->last))
        writer->depth--;
    put_signal_returns(writer, address);
    resolve_branch(writer, address);
    if (writer->last.fetch.size && (writer->follows_region || !can_reach(&writer->last, address)))
        put_window(writer);
    writer->follows_gap = writer->follows_region = false;
}

static struct dr_code put_encoding(struct dr_writer *writer, const struct trace_record *fetch)
{
    struct step_place place = place_of_step(writer->recording, fetch->step);
    struct cursor code = cursor_at(place.code->code, place.address);
    for (size_t done = 0; done < fetch->size; done += sizeof(uint64_t)) {
        uint64_t bytes = 0;
        size_t size = min_u64(fetch->size - done, sizeof bytes);
        cursor_read(&code, &bytes, size);
        put(writer, DR_ENCODING, size, bytes);
    }
    struct x86_outline outline;
    bool is_direct = x86_decode_outline(place.code->code, place.address, &outline) && x86_is_direct(&outline);
    return (struct dr_code){fetch->step + 1, is_direct ? (int32_t)(outline.target - place.address) : fetch->size};
}

/* Writes the instruction's encoding, unless it is the one that last ran at this address. */
static struct dr_code introduce(struct dr_writer *writer, const struct trace_record *fetch)
{
    uint64_t *known = map_at(&writer->codes, fetch->address & INT64_MAX);
    struct dr_code code;
    memcpy(&code, known, sizeof code);
    if (code.step != fetch->step + 1) {
        code = put_encoding(writer, fetch);
        memcpy(known, &code, sizeof code);
    }
    return code;
}

static void put_fetch(struct dr_writer *writer, const struct trace_record *fetch)
{
    static const enum dr_type types[FETCH_FLOWS] = {DR_PLAIN,         DR_JUMP,          DR_NOT_TAKEN, DR_CALL,
                                                    DR_INDIRECT_JUMP, DR_INDIRECT_CALL, DR_RETURN,    DR_PLAIN};
    arrive_at(writer, fetch->address);
    writer->last = (struct dr_instruction){*fetch};
    if (is_indirect(fetch->flow)) {
        writer->last.branch_place = writer->bytes.count + 1;
        put(writer, DR_MARKER, DR_TARGET, 0);
    }
    writer->last.target = fetch->address + (uint64_t)introduce(writer, fetch).distance;
    if (fetch->flow == FETCH_BRANCH)
        writer->last.branch_place = writer->bytes.count + 1;
    put(writer, types[fetch->flow], fetch->size, fetch->address);
    writer->depth += is_call(fetch->flow) - (fetch->flow == FETCH_RETURN);
    writer->last_step = fetch->step;
}

static void put_access(struct dr_writer *writer, const struct trace_record *record)
{
    static const enum dr_type types[] = {
        [ACCESS_LOAD] = DR_LOAD, [ACCESS_STORE] = DR_STORE, [ACCESS_PREFETCH] = DR_PREFETCH};
    if (record->step <= writer->last_step)
        put(writer, DR_NEXT_ROUND, writer->last.fetch.size, writer->last.fetch.address);
    writer->last_step = record->step;
    put(writer, types[record->type], record->size, record->address);
}

static void put_page(struct dr_writer *writer, uint64_t page, uint64_t physical)
{
    if (physical != PAGE_UNAVAILABLE)
        put(writer, DR_MARKER, DR_PHYSICAL, physical);
    put(writer, DR_MARKER, physical == PAGE_UNAVAILABLE ? DR_NO_PHYSICAL : DR_VIRTUAL, page);
}

static void put_record(struct dr_writer *writer, const struct trace_batch *batch, const struct trace_record *record)
{
    if (record->type == ACCESS_FETCH) {
        put_fetch(writer, record);
    } else if (record->type <= ACCESS_PREFETCH) {
        put_access(writer, record);
    } else if (record->type == RECORD_TIME) {
        writer->held_time = *record;
        release_time(writer);
    } else if (record->type == RECORD_PAGE) {
        put_page(writer, record->address, batch->physicals.items[record->step]);
    } else if (record->type == RECORD_SIGNAL) {
        put_signal(writer);
    } else if (record->type == RECORD_GAP) {
        writer->follows_gap = true;
        writer->follows_region |= record->step != 0;
    }
}

/* Writes out the held bytes, if there are enough and no branch waits for its correction. Handlers that have not
 * returned are waited for only up to MAX_HELD_BYTES. */
static void drain_if_final(struct dr_writer *writer)
{
    size_t limit = writer->interruptions.count ? MAX_HELD_BYTES : GZIP_CHUNK_SIZE;
    if (writer->last.branch_place || writer->bytes.count < limit)
        return;
    writer->interruptions.count = 0;
    drain_buffer(&writer->bytes, true, writer->stream);
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct dr_writer *writer = context;
    for (const struct trace_record *record = batch->records; record < batch->records + batch->count; record++) {
        put_record(writer, batch, record);
        drain_if_final(writer);
    }
    return !ferror(writer->stream);
}

struct error *export_drmemtrace(struct memory_recording *recording, const struct memory_thread *thread, uint32_t id,
                                FILE *stream, struct replay_progress *progress)
{
    struct dr_writer writer = {recording, stream};
    put(&writer, DR_HEADER, 0, FORMAT_VERSION);
    put(&writer, DR_MARKER, DR_VERSION, FORMAT_VERSION);
    put(&writer, DR_MARKER, DR_FILE_TYPE, X86_64_WITH_ENCODINGS);
    put(&writer, DR_THREAD, sizeof id, id);
    put(&writer, DR_PROCESS, sizeof id, thread->process->header.process);
    put(&writer, DR_MARKER, DR_LINE_SIZE, LINE_BYTES);
    put(&writer, DR_MARKER, DR_PAGE_SIZE, PAGE_BYTES);
    struct error *error = replay_excerpt(recording, thread, (struct trace_sink){&writer, take_batch}, progress);
    if (!writer.has_time)
        put_time(&writer, thread->process->header.start_time, 0);
    resolve_branch(&writer, end_of(&writer.last));
    put(&writer, DR_THREAD_EXIT, sizeof id, id);
    put(&writer, DR_FOOTER, 0, 0);
    drain_buffer(&writer.bytes, true, stream);
    vector_deinit(&writer.bytes);
    vector_deinit(&writer.interruptions);
    map_deinit(&writer.codes);
    return error;
}
