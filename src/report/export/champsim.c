/* Writes ChampSim's format, which has a record of 64 bytes for each instruction: its address, its registers and the
 * addresses that it accesses. Each further round of a `rep` instruction gets a record of its own. */
#include "report/export/champsim.h"

#include "base/numbers.h"
#include "binary/x86/accesses.h"
#include "report/attribution.h"
#include "report/export/gzip.h"

#include <string.h>

/* ChampSim's register numbers. It tells the kinds of branch apart by which of these they use. Zero is no register. */
enum {
    STACK_POINTER = 6,
    FLAGS = 25,
    INSTRUCTION_POINTER = 26,
    FIRST_OTHER_REGISTER = 32,
    BRANCH_TARGET = 27, /* a made-up register, for an indirect branch that reads no real one */
};

struct champsim_record {
    uint64_t address;
    uint8_t is_branch;
    uint8_t is_taken;
    uint8_t written[2];
    uint8_t read[4];
    uint64_t stores[2];
    uint64_t loads[4];
};

struct champsim_writer {
    const struct memory_recording *recording;
    FILE *stream;
    bool compresses;
    byte_buffer bytes;
    struct map shapes;             /* by step: a record's shape, its fields from `is_branch` to `read` */
    struct champsim_record record; /* not yet written: it waits for its accesses, and for the next address */
    struct trace_record fetch;
    uint32_t last_step;
    bool follows_signal;
};

static uint8_t register_number(uint8_t reg)
{
    if (reg == X86_RSP)
        return STACK_POINTER;
    return reg == X86_FLAGS_REGISTER ? FLAGS : FIRST_OTHER_REGISTER + reg;
}

static struct champsim_record branch_shape(enum fetch_flow flow, const struct x86_register_use *use)
{
    uint8_t other = BRANCH_TARGET;
    for (size_t i = 0; i < use->read_count; i++)
        other = register_number(use->read[i]) >= FIRST_OTHER_REGISTER ? register_number(use->read[i]) : other;
    const uint8_t reads[FETCH_FLOWS][4] = {
        [FETCH_BRANCH] = {INSTRUCTION_POINTER, other == BRANCH_TARGET ? FLAGS : other},
        [FETCH_CALL] = {INSTRUCTION_POINTER, STACK_POINTER},
        [FETCH_INDIRECT_JUMP] = {other},
        [FETCH_INDIRECT_CALL] = {INSTRUCTION_POINTER, STACK_POINTER, other},
        [FETCH_RETURN] = {STACK_POINTER},
    };
    bool uses_stack = flow == FETCH_CALL || flow == FETCH_INDIRECT_CALL || flow == FETCH_RETURN;
    struct champsim_record shape = {.is_branch = true,
                                    .written = {INSTRUCTION_POINTER, uses_stack ? STACK_POINTER : 0}};
    memcpy(shape.read, reads[flow], sizeof shape.read);
    return shape;
}

static struct champsim_record shape_of(const struct memory_recording *recording, const struct trace_record *fetch)
{
    struct step_place place = place_of_step(recording, fetch->step);
    struct x86_register_use use = x86_list_registers(place.code->code, place.address);
    if (fetch->flow != FETCH_PLAIN && fetch->flow != FETCH_SYSTEM_CALL)
        return branch_shape(fetch->flow, &use);
    struct champsim_record shape = {0};
    for (size_t i = 0; i < min_u64(use.written_count, COUNT_OF(shape.written)); i++)
        shape.written[i] = register_number(use.written[i]);
    for (size_t i = 0; i < min_u64(use.read_count, COUNT_OF(shape.read)); i++)
        shape.read[i] = register_number(use.read[i]);
    return shape;
}

/* Whether the waiting instruction is a taken branch, given the next address. ChampSim takes the next record for a taken
 * branch's target, so a conditional branch before a signal handler counts as not taken. */
static bool is_taken(const struct champsim_writer *writer, uint64_t next)
{
    if (writer->fetch.flow != FETCH_BRANCH)
        return writer->record.is_branch;
    return !writer->follows_signal && next != writer->fetch.address + writer->fetch.size;
}

static void start_record(struct champsim_writer *writer, const struct trace_record *fetch)
{
    const size_t shape_offset = offsetof(struct champsim_record, is_branch);
    struct champsim_record *record = &writer->record;
    if (record->address) {
        record->is_taken = is_taken(writer, fetch->address);
        buffer_append(&writer->bytes, record, sizeof *record);
    }
    if (writer->bytes.count >= GZIP_CHUNK_SIZE)
        drain_buffer(&writer->bytes, writer->compresses, writer->stream);
    writer->fetch = *fetch;
    writer->follows_signal = false;
    writer->last_step = fetch->step;
    uint64_t *shape = map_at(&writer->shapes, fetch->step);
    if (!*shape) {
        *record = shape_of(writer->recording, fetch);
        memcpy(shape, (const char *)record + shape_offset, sizeof *shape);
    }
    *record = (struct champsim_record){fetch->address};
    memcpy((char *)record + shape_offset, shape, sizeof *shape);
}

/* Stores an address in the first free one of `count` places; if all are taken, in the last. */
static void add_address(uint64_t *places, size_t count, uint64_t address)
{
    while (--count && *places)
        places++;
    *places = address;
}

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct champsim_writer *writer = context;
    for (const struct trace_record *record = batch->records; record < batch->records + batch->count; record++) {
        writer->follows_signal |= record->type == RECORD_SIGNAL;
        if (record->type > ACCESS_STORE)
            continue;
        if (record->type == ACCESS_FETCH || record->step <= writer->last_step)
            start_record(writer, record->type == ACCESS_FETCH ? record : &writer->fetch);
        writer->last_step = record->step;
        if (record->type == ACCESS_LOAD)
            add_address(writer->record.loads, COUNT_OF(writer->record.loads), record->address);
        if (record->type == ACCESS_STORE)
            add_address(writer->record.stores, COUNT_OF(writer->record.stores), record->address);
    }
    return !ferror(writer->stream);
}

struct error *export_champsim(struct memory_recording *recording, const struct memory_thread *thread, bool compresses,
                              FILE *stream, struct replay_progress *progress)
{
    struct champsim_writer writer = {recording, stream, compresses};
    struct error *error = replay_excerpt(recording, thread, (struct trace_sink){&writer, take_batch}, progress);
    writer.record.is_taken = is_taken(&writer, writer.fetch.address + writer.fetch.size);
    if (writer.record.address)
        buffer_append(&writer.bytes, &writer.record, sizeof writer.record);
    drain_buffer(&writer.bytes, compresses, stream);
    vector_deinit(&writer.bytes);
    map_deinit(&writer.shapes);
    return error;
}
