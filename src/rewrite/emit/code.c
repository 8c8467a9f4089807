/* Writes a function's code, and traces where each byte came from. Unwind rows, call sites, the address map and SDT
 * probes are all derived from that one trace. */
#include "rewrite/emit/emitter.h"

#include <string.h>

struct code_writer {
    struct emitter *emitter;
    uint32_t index;
    const struct plan_function *function;
    struct placed_function *placed;
    uint64_t address;
    uint64_t host; /* of the block being written */
    int16_t depth;
    trace_vector traces;
    trace_vector frame_traces; /* the same, but inlined code counts as its host */
};

static uint8_t *output(const struct code_writer *writer)
{
    return writer->emitter->code.items + (writer->address - writer->emitter->code_address);
}

static void add_trace(trace_vector *traces, struct trace trace)
{
    struct trace *last = traces->count ? vector_last(traces) : NULL;
    if (last && last->is_copy == trace.is_copy && last->depth == trace.depth &&
        last->origin + (trace.is_copy ? last->size : 0) == trace.origin)
        last->size += trace.size;
    else if (trace.size)
        vector_push(traces, trace);
}

/* Steps over `size` bytes that were just written. */
static void advance(struct code_writer *writer, uint64_t origin, uint32_t size, bool is_copy)
{
    struct trace trace = {writer->address, origin, size, writer->depth, is_copy};
    add_trace(&writer->traces, trace);
    add_trace(&writer->frame_traces,
              writer->host ? (struct trace){writer->address, writer->host, size, writer->depth, false} : trace);
    if (writer->emitter->copies.count && size)
        vector_push(
            &writer->emitter->copies.items[writer->index].pieces,
            (struct copied_piece){{writer->address, origin, size, is_copy}, origin == writer->host ? 0 : writer->host});
    writer->address += size;
}

static void write_encoded(struct code_writer *writer, const struct x86_code *code, uint64_t origin, bool is_copy)
{
    memcpy(output(writer), code->bytes, code->size);
    writer->placed->out_of_reach |= code->out_of_reach;
    uint8_t done = 0;
    for (uint8_t i = 0; i < code->step_count; i++) {
        advance(writer, origin, code->steps[i].offset - done, is_copy);
        done = code->steps[i].offset;
        writer->depth = code->steps[i].depth;
    }
    advance(writer, origin, code->size - done, is_copy);
}

static void write_item(struct code_writer *writer, const struct item *item)
{
    if (item->kind == ITEM_COPY) {
        memcpy(output(writer), image_bytes(writer->emitter->program->image, item->origin, item->original.size).bytes,
               item->original.size);
        advance(writer, item->origin, item->original.size, true);
        return;
    }
    struct x86_code code;
    x86_code_init(&code, writer->address, writer->depth);
    lower_item(writer->emitter, writer->index, item, &code);
    /* A return address must lead back to the caller, whatever was inlined there. */
    bool is_hosts_call = writer->host && item->kind == ITEM_JUMP_AS_CALL;
    write_encoded(writer, &code, is_hosts_call ? writer->host : item->origin, item_has_trait(item, ITEM_KEEPS_SIZE));
}

static void write_exit(struct code_writer *writer, uint32_t position)
{
    uint32_t block = writer->function->order.items[position];
    const struct placed_block *placed = &writer->placed->blocks[block];
    struct exit_code exit = exit_code_at(writer->function, position);
    struct x86_code code;
    x86_code_init(&code, writer->address, writer->depth);
    if (exit.has_branch)
        x86_put_branch(&code, exit.condition, target_new_address(writer->emitter, writer->index, exit.branch_target),
                       placed->branch_is_short);
    if (exit.has_jump)
        x86_put_jump(&code, target_new_address(writer->emitter, writer->index, exit.jump_target),
                     placed->jump_is_short);
    if (block_ends_with_trap(writer->function, &writer->function->blocks.items[block]))
        x86_put_byte(&code, X86_FILLER);
    write_encoded(writer, &code, writer->function->blocks.items[block].exit_origin, false);
}

static void write_block(struct code_writer *writer, uint32_t position)
{
    const struct plan_function *function = writer->function;
    uint32_t index = function->order.items[position];
    const struct plan_block *block = &function->blocks.items[index];
    writer->depth = block->depth;
    writer->host = block->host;
    plan_for_each_item (item, function, block)
        write_item(writer, item);
    write_exit(writer, position);
}

static void map_addresses(struct code_writer *writer)
{
    origin_range_vector ranges = {0};
    vector_for_each (trace, &writer->traces) {
        struct origin_range *last = ranges.count ? vector_last(&ranges) : NULL;
        if (last && !last->is_copy && !trace->is_copy && last->original == trace->origin)
            last->size += trace->size;
        else
            vector_push(&ranges, (struct origin_range){trace->address, trace->origin, trace->size, trace->is_copy});
    }
    origin_map_append(&writer->placed->address_map, ranges.items, ranges.count);
    vector_deinit(&ranges);
}

static void copy_sdt_probes(struct code_writer *writer)
{
    const sdt_probe_vector *probes = &writer->emitter->program->sdt_probes;
    vector_for_each (trace, &writer->traces) {
        for (size_t i = vector_lower_bound(probes, trace->origin);
             trace->is_copy && i < probes->count && probes->items[i].address < trace->origin + trace->size; i++) {
            struct sdt_probe probe = probes->items[i];
            probe.address += trace->address - trace->origin;
            vector_push(&writer->placed->sdt_probes, probe);
        }
    }
}

static void write_table(struct code_writer *writer, uint32_t index)
{
    const struct plan_table *table = &writer->function->tables.items[index];
    uint8_t *slot = writer->emitter->data.items + writer->placed->tables[index].offset;
    vector_for_each (entry, &table->entries) {
        uint64_t value = target_new_address(writer->emitter, writer->index, entry->target) - table->relative_to;
        writer->placed->out_of_reach |= table->form.entry_size == 4 && !fits_i32((int64_t)value);
        memcpy(slot, &value, table->form.entry_size);
        slot += table->form.entry_size;
    }
}

void write_function(struct emitter *emitter, uint32_t function)
{
    struct code_writer writer = {emitter, function, &emitter->plan->functions.items[function],
                                 .placed = &emitter->functions[function]};
    struct original_frames original;
    original_frames_init(emitter->program, writer.function->function, &original, &writer.placed->handlers);
    for (struct part *part = writer.placed->parts; part < writer.placed->parts + PART_KINDS; part++) {
        writer.address = part->address;
        writer.traces.count = writer.frame_traces.count = 0;
        for (uint32_t position = part->first; position < part->end; position++)
            write_block(&writer, position);
        describe_frames(emitter, &original, &writer.frame_traces, part);
        map_addresses(&writer);
        copy_sdt_probes(&writer);
    }
    for (uint32_t table = 0; table < writer.function->tables.count; table++)
        if (!writer.placed->tables[table].is_shared)
            write_table(&writer, table);
    original_frames_deinit(&original);
    vector_deinit(&writer.traces);
    vector_deinit(&writer.frame_traces);
}
