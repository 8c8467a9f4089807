/* Gives every block, part and cloned table its address. Each part is measured on its own, in parallel: a branch that
 * leaves its part is always long, so no size depends on an address. Then the parts are laid end to end. */
#include "base/memory.h"
#include "binary/elf/interpreter.h"
#include "rewrite/emit/emitter.h"
#include "rewrite/emit/relax.h"
#include "rewrite/plan/packing.h"
#include "runtime/abi/huge_pages.h"

#include <string.h>

enum {
    HOT_ALIGNMENT = 16,
    RUNTIME_ALIGNMENT = 64,
    DATA_MARGIN = 128 << 10,
};

uint64_t block_address(const struct emitter *emitter, uint32_t function, uint32_t block)
{
    const struct placed_function *placed = &emitter->functions[function];
    return placed->parts[placed->blocks[block].part].address + placed->blocks[block].offset;
}

uint64_t table_address(const struct emitter *emitter, uint32_t function, uint32_t table)
{
    return emitter->data_address + emitter->functions[function].tables[table].offset;
}

uint64_t entry_new_address(const struct emitter *emitter, uint64_t original)
{
    uint64_t entry;
    return map_find(&emitter->entries, original, &entry)
               ? block_address(emitter, (uint32_t)(entry >> 32), (uint32_t)entry)
               : original & ~TARGET_IS_ORIGINAL;
}

uint64_t target_new_address(const struct emitter *emitter, uint32_t function, struct target target)
{
    uint32_t block = block_of_target(target);
    return block == NO_INDEX ? entry_new_address(emitter, target.bits) : block_address(emitter, function, block);
}

/* Describes a branch to relax.h. It can be short only if its target is in the same part. `positions` gives each
 * block's position in the order. */
static struct relax_piece piece_for(const uint32_t *positions, const struct part *part, struct target target,
                                    uint8_t short_size, uint8_t long_size)
{
    uint32_t block = block_of_target(target);
    bool is_near = block != NO_INDEX && in_range(positions[block], part->first, part->end - part->first);
    return (struct relax_piece){.target = is_near ? 2 * (positions[block] - part->first) : NO_INDEX,
                                .short_size = short_size,
                                .long_size = long_size};
}

bool block_ends_with_trap(const struct plan_function *function, const struct plan_block *block)
{
    return function->function->has_trap_after_exit && (block->exit == EXIT_NONE || block->exit == EXIT_TABLE);
}

static uint32_t measure_items(const struct emitter *emitter, uint32_t index, const struct plan_block *block)
{
    const struct plan_function *function = &emitter->plan->functions.items[index];
    uint32_t size = 0;
    int16_t depth = block->depth;
    plan_for_each_item (item, function, block) {
        if (item_has_trait(item, ITEM_KEEPS_SIZE)) {
            size += item->original.size;
            continue;
        }
        struct x86_code code;
        x86_code_init(&code, 0, depth);
        lower_item(emitter, index, item, &code);
        size += code.size;
        depth = code.depth;
    }
    return size;
}

/* Finds the part's size and its blocks' offsets. A piece has at most one branch, so each block is two pieces: its
 * items with its conditional branch, and its jump. */
static void measure_part(const struct emitter *emitter, uint32_t index, enum part_kind kind, const uint32_t *positions)
{
    const struct plan_function *function = &emitter->plan->functions.items[index];
    struct placed_function *placed = &emitter->functions[index];
    struct part *part = &placed->parts[kind];
    size_t count = 2 * (size_t)(part->end - part->first);
    struct relax_piece *pieces = allocate(count, sizeof *pieces);
    for (uint32_t position = part->first; position < part->end; position++) {
        const struct plan_block *block = &function->blocks.items[function->order.items[position]];
        struct relax_piece *pair = &pieces[2 * (size_t)(position - part->first)];
        struct exit_code exit = exit_code_at(function, position);
        if (exit.has_branch)
            pair[0] = piece_for(positions, part, exit.branch_target, x86_branch_size(exit.condition, true),
                                x86_branch_size(exit.condition, false));
        if (exit.has_jump)
            pair[1] = piece_for(positions, part, exit.jump_target, X86_SHORT_JUMP_SIZE, X86_JUMP_SIZE);
        pair[0].fixed_size = measure_items(emitter, index, block) + block_ends_with_trap(function, block);
    }
    part->size = relax(pieces, count);
    for (uint32_t position = part->first; position < part->end; position++) {
        const struct relax_piece *pair = &pieces[2 * (size_t)(position - part->first)];
        placed->blocks[function->order.items[position]] =
            (struct placed_block){pair[0].offset, (uint8_t)kind, pair[0].is_short, pair[1].is_short};
    }
    free(pieces);
}

static void measure_function(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct emitter *emitter = context;
    const struct plan_function *function = &emitter->plan->functions.items[index];
    struct placed_function *placed = &emitter->functions[index];
    placed->blocks = allocate(function->blocks.count, sizeof *placed->blocks);
    placed->tables = allocate(function->tables.count, sizeof *placed->tables);
    uint32_t *positions = allocate(function->blocks.count, sizeof *positions);
    for (uint32_t position = 0; position < function->order.count; position++)
        positions[function->order.items[position]] = position;
    for (enum part_kind kind = PART_HOT; kind < PART_KINDS; kind++) {
        placed->parts[kind] = (struct part){.alignment = kind == PART_HOT ? HOT_ALIGNMENT : 1,
                                            .first = kind == PART_HOT ? 0 : function->part_ends[kind - 1],
                                            .end = function->part_ends[kind]};
        measure_part(emitter, (uint32_t)index, kind, positions);
    }
    free(positions);
}

/* Places all hot parts, then all warm ones, and then all cold ones. Returns the address behind the last. */
static uint64_t place_parts(struct emitter *emitter)
{
    uint64_t address = emitter->code_address;
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        for (size_t i = 0; i < emitter->plan->functions.count; i++) {
            struct part *part = &emitter->functions[i].parts[kind];
            bool needs_spare_byte = kind != PART_HOT && part->size; /* see fde_start in unwind_tables.c */
            part->address = align_up(address + needs_spare_byte, part->alignment);
            address = part->address + part->size;
        }
        if (kind == PART_WARM && emitter->plan->has_huge_pages)
            emitter->huge_size = align_up(address - emitter->code_address, HUGE_PAGE_BYTES);
    }
    return address;
}

static bool tables_equal(const struct plan_table *a, const struct plan_table *b)
{
    if (a->address != b->address || a->relative_to != b->relative_to || a->form.entry_size != b->form.entry_size ||
        a->entries.count != b->entries.count)
        return false;
    for (size_t i = 0; i < a->entries.count; i++)
        if (a->entries.items[i].target.bits != b->entries.items[i].target.bits)
            return false;
    return true;
}

/* Makes room for a function's cloned tables. Equal clones share one place, since an interpreter has hundreds of
 * dispatches through one table. */
static void place_tables(struct emitter *emitter, const struct plan_function *function, struct placed_table *placed)
{
    for (size_t i = 0; i < function->tables.count; i++) {
        const struct plan_table *table = &function->tables.items[i];
        for (size_t earlier = 0; earlier < i && !placed[i].is_shared; earlier++)
            if (!placed[earlier].is_shared && tables_equal(table, &function->tables.items[earlier]))
                placed[i] = (struct placed_table){placed[earlier].offset, true};
        if (placed[i].is_shared)
            continue;
        buffer_align(&emitter->data, table->form.entry_size);
        placed[i].offset = emitter->data.count;
        buffer_extend(&emitter->data, table->entries.count * table->form.entry_size);
    }
}

static void index_entries(struct emitter *emitter)
{
    for (uint64_t i = 0; i < emitter->plan->functions.count; i++)
        vector_for_each (entry, &emitter->plan->functions.items[i].entries)
            *map_at(&emitter->entries, entry->address) = i << 32 | entry->block;
}

/* An address that the read-only data cannot grow beyond. Where the runtime's memory comes last, the code needs its
 * address before the data is written. The bound allows for the code's unwind tables and maps, for the runtime's
 * tables, and for what is moved from the old file. */
static uint64_t bound_of_data(const struct emitter *emitter)
{
    const struct plan_runtime *planned = &emitter->plan->runtime;
    const struct image *image = emitter->program->image;
    return emitter->data_address + emitter->data.count + 8 * emitter->code.count + 2 * (image->end - image->base) +
           planned->description.count + planned->prototypes.count + planned->runs.count + planned->steps.count +
           DATA_MARGIN;
}

void place_code(struct emitter *emitter)
{
    const struct plan *plan = emitter->plan;
    plan_for_each_in_parallel(plan, measure_function, emitter);
    index_entries(emitter);

    bool has_memory_last = !plan->live_address && image_may_be_interpreter(emitter->program->image);
    emitter->runtime.memory =
        plan->live_address ? plan->live_address : image_first_free_address(emitter->program->image);
    emitter->extension.code_alignment = plan->has_huge_pages ? HUGE_PAGE_BYTES : PAGE_BYTES;
    emitter->code_address = align_up(emitter->runtime.memory + (has_memory_last ? 0 : emitter->runtime.memory_size),
                                     emitter->extension.code_alignment);
    uint64_t runtime_address = align_up(place_parts(emitter) + 1, RUNTIME_ALIGNMENT);
    size_t code_size =
        max_u64(runtime_address + emitter->runtime.code.size - emitter->code_address, emitter->huge_size);
    memset(buffer_extend(&emitter->code, code_size), X86_FILLER, code_size);
    if (emitter->runtime.code.size)
        place_runtime(emitter, runtime_address);

    emitter->data_address = align_up(emitter->code_address + code_size, PAGE_BYTES);
    buffer_extend(&emitter->data, sizeof(struct origin_header));
    for (size_t i = 0; i < plan->functions.count; i++)
        place_tables(emitter, &plan->functions.items[i], emitter->functions[i].tables);
    if (has_memory_last)
        emitter->runtime.memory = align_up(bound_of_data(emitter), PAGE_BYTES);
}
