/* Fuzzes the decoder and the codec of `memory` recordings. The input is a module's runs and steps, and then a buffer of
 * entries. The buffer must survive packing, and must decode to as many records as were counted while it was packed,
 * whether or not fetches are merged. Cutting it to its regions must leave whole entries. */
#include "fuzz.h"
#include "recording/memory/buffer_reader.h"
#include "recording/memory/regions.h"

#include <string.h>

enum {
    MAX_RECORDS = 100000
};

static bool count_batch(void *count, const struct trace_batch *batch)
{
    return (*(uint64_t *)count += batch->count + batch->merged_fetches) < MAX_RECORDS;
}

static bool decode(const struct memory_thread *thread, struct span buffer, uint64_t merged_line, uint64_t *records)
{
    struct record_output output = {&(struct memory_recording){"/nonexistent"}, {records, count_batch, merged_line}};
    struct trace_decoder decoder = {&output, thread, .module_count = 1};
    bool is_sound = true;
    for (size_t offset = 0; is_sound && !output.is_stopped && entry_at(buffer, offset);)
        is_sound = succeeds(trace_decode(&decoder, buffer, &offset));
    trace_decoder_deinit(&decoder);
    record_output_deinit(&output);
    return is_sound && *records < MAX_RECORDS;
}

/* Checks that the buffer survives packing. Returns the number of records that were counted on the way. */
static uint64_t pack_and_unpack(const struct memory_thread *thread, struct span buffer)
{
    struct record_output output = {&(struct memory_recording){"/nonexistent"}};
    struct trace_decoder decoder = {&output, thread, .module_count = 1};
    struct record_counter counter = record_counter_begin(&decoder, 0);
    struct trace_codec codec = {0};
    byte_buffer packed = {0};
    byte_buffer raw = {0};
    size_t size = codec_add_buffer(&codec, buffer, &counter);
    succeeds(counter.error);
    coded_chunk_compress(&codec.chunk, &packed);
    require(size == buffer_entries_size(buffer, &(uint64_t){0}), "all entries are packed");
    require(codec_unpack(&codec, buffer_span(&packed, 0), size + 4, &raw), "a chunk unpacks");
    require(memcmp(raw.items, buffer.bytes, size) == 0, "entries survive packing");

    packed.count = 0; /* and now the same bytes as a damaged chunk */
    codec.chunk.controls.count = codec.chunk.corrections.count = 0;
    buffer_append(&codec.chunk.controls, buffer.bytes, buffer.size / 2);
    buffer_append(&codec.chunk.corrections, buffer.bytes, buffer.size);
    coded_chunk_compress(&codec.chunk, &packed);
    codec_unpack(&codec, buffer_span(&packed, 0), buffer.size, &raw);
    vector_deinit(&packed);
    vector_deinit(&raw);
    codec_deinit(&codec);
    trace_decoder_deinit(&decoder);
    record_output_deinit(&output);
    return counter.state.records;
}

static void cut_to_regions(byte_buffer *buffer, size_t size)
{
    size_t kept = apply_regions(buffer->items, size, &(struct region_state){0});
    require(kept <= size && kept == buffer_entries_size((struct span){buffer->items, kept}, &(uint64_t){0}),
            "regions are made of whole entries");
}

static void read_buffer(const struct memory_module *module, struct span entries)
{
    struct placed_module placed = {module, 0x400000};
    struct memory_process process = {.modules = {&placed, 1, 1}};
    const struct memory_thread thread = {.process = &process, .stem = (char[]){"/nonexistent"}};
    byte_buffer padded = {0};
    buffer_append(&padded, entries.bytes, entries.size);
    buffer_extend(&padded, ENTRY_MAX_SIZE);
    vector_trim(&padded);
    const struct span buffer = {padded.items, entries.size};
    uint64_t counted = pack_and_unpack(&thread, buffer);
    for (uint64_t merged_line = 0, records = 0; merged_line <= 64; merged_line += 64, records = 0)
        require(!decode(&thread, buffer, merged_line, &records) || records == counted, "the count of records is right");
    cut_to_regions(&padded, entries.size);
    vector_deinit(&padded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor cursor = cursor_over((struct span){bytes, size});
    struct traced_code code = {.path = "", .first_number = FIRST_RUN_NUMBER};
    code.run_count = cursor_u8(&cursor) % 8;
    code.step_count = cursor_u8(&cursor) % 16;
    code.runs = (const void *)cursor_take(&cursor, code.run_count * sizeof *code.runs).bytes;
    code.steps = (const void *)cursor_take(&cursor, code.step_count * sizeof *code.steps).bytes;
    if (!cursor_remaining(&cursor))
        return 0;
    byte_buffer description = {0};
    struct memory_module module = {0};
    traced_code_write(&code, &description);
    if (succeeds(traced_code_read(buffer_span(&description, 0), &module.code)))
        read_buffer(&module, cursor_take(&cursor, cursor_remaining(&cursor)));
    traced_code_deinit(&module.code);
    vector_deinit(&description);
    return 0;
}
