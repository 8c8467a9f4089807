/* Writes a copy's code, and notes where each stretch of it came from. The unwind rows, the call sites, the address
 * map and the SDT probes are all derived from that one list, so no pass has to keep them up to date. */
#include "rewrite/emit/emitter.h"

#include <string.h>

struct code_writer {
    struct emitter *emitter;
    uint32_t index; /* of the function in the plan */
    const struct plan_function *function;
    struct placed_function *placed;
    uint64_t address;                /* of the next byte */
    uint64_t host;                   /* the call that the current block was inlined at, or zero */
    int16_t depth;                   /* how far inserted code has lowered the stack pointer here */
    stretch_vector stretches;        /* of the current part */
    stretch_vector unwind_stretches; /* as `stretches`, except that inlined code has its host as its origin */
};

static uint8_t *output(const struct code_writer *writer)
{
    return writer->emitter->code.items + (writer->address - writer->emitter->code_address);
}

static void add_stretch(stretch_vector *stretches, struct stretch stretch)
{
    struct stretch *last = stretches->count ? vector_last(stretches) : NULL;
    if (last && last->is_copy == stretch.is_copy && last->depth == stretch.depth &&
        last->origin + (stretch.is_copy ? last->size : 0) == stretch.origin)
        last->size += stretch.size;
    else if (stretch.size)
        vector_push(stretches, stretch);
}

/* Steps over `size` bytes that were just written, and notes their origin. */
static void advance(struct code_writer *writer, uint64_t origin, uint32_t size, bool is_copy)
{
    struct stretch stretch = {writer->address, origin, size, writer->depth, is_copy};
    add_stretch(&writer->stretches, stretch);
    add_stretch(&writer->unwind_stretches,
                writer->host ? (struct stretch){writer->address, writer->host, size, writer->depth, false} : stretch);
    if (writer->emitter->copies.count && size)
        vector_push(
            &writer->emitter->copies.items[writer->index].pieces,
            (struct copied_piece){{writer->address, origin, size, is_copy}, origin == writer->host ? 0 : writer->host});
    writer->address += size;
}

/* Writes encoded instructions, and starts a new stretch wherever one of them moves the stack pointer. */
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
    /* In the address map, a return address must lead back to the caller, whatever was inlined there. */
    bool is_hosts_call = writer->host && item->kind == ITEM_JUMP_AS_CALL;
    write_encoded(writer, &code, is_hosts_call ? writer->host : item->origin, item_has_trait(item, ITEM_KEEPS_SIZE));
}

/* Writes the end of a block. Each of these instructions may be absent:
 *
 *     jcc   branch_target
 *     jmp   jump_target
 *     int3                      behind a return or an indirect jump, if the original had one there
 */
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

static void map_addresses(const struct code_writer *writer, struct part *part)
{
    origin_range_vector ranges = {0};
    vector_for_each (stretch, &writer->stretches) {
        struct origin_range *last = ranges.count ? vector_last(&ranges) : NULL;
        if (last && !last->is_copy && !stretch->is_copy && last->original == stretch->origin)
            last->size += stretch->size;
        else
            vector_push(&ranges,
                        (struct origin_range){stretch->address, stretch->origin, stretch->size, stretch->is_copy});
    }
    origin_group_init(&ranges, &part->origins);
    vector_deinit(&ranges);
}

static void copy_sdt_probes(struct code_writer *writer)
{
    const sdt_probe_vector *probes = &writer->emitter->program->sdt_probes;
    vector_for_each (stretch, &writer->stretches) {
        for (size_t i = vector_lower_bound(probes, stretch->origin);
             stretch->is_copy && i < probes->count && probes->items[i].address < stretch->origin + stretch->size; i++) {
            struct sdt_probe probe = probes->items[i];
            probe.address += stretch->address - stretch->origin;
            vector_push(&writer->placed->sdt_probes, probe);
        }
    }
}

static void write_table(struct code_writer *writer, uint32_t index)
{
    const struct plan_table *table = &writer->function->tables.items[index];
    uint8_t *next = writer->emitter->data.items + writer->placed->tables[index].offset;
    vector_for_each (entry, &table->entries) {
        uint64_t value = target_new_address(writer->emitter, writer->index, entry->target) - table->relative_to;
        writer->placed->out_of_reach |= table->form.entry_size == 4 && !fits_i32((int64_t)value);
        memcpy(next, &value, table->form.entry_size);
        next += table->form.entry_size;
    }
}

void write_function(struct emitter *emitter, uint32_t function)
{
    struct code_writer writer = {emitter, function, &emitter->plan->functions.items[function],
                                 .placed = &emitter->functions[function]};
    struct unwind_info original;
    unwind_info_init(emitter->program, writer.function->function, &original, &writer.placed->handlers);
    for (struct part *part = writer.placed->parts; part < writer.placed->parts + PART_KINDS; part++) {
        writer.address = part->address;
        writer.stretches.count = writer.unwind_stretches.count = 0;
        for (uint32_t position = part->first; position < part->end; position++)
            write_block(&writer, position);
        describe_unwinding(emitter, &original, &writer.unwind_stretches, part);
        map_addresses(&writer, part);
        copy_sdt_probes(&writer);
    }
    for (uint32_t table = 0; table < writer.function->tables.count; table++)
        if (!writer.placed->tables[table].is_shared)
            write_table(&writer, table);
    unwind_info_deinit(&original);
    vector_deinit(&writer.stretches);
    vector_deinit(&writer.unwind_stretches);
}
