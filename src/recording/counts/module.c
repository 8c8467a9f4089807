/* Encodes and decodes a module's description. Addresses and block numbers are stored as distances, which keeps them
 * short. */
#include "recording/counts/module.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "recording/counts/flow.h"

#include <string.h>
#include <xxhash.h>

enum {
    KEYED_FROM = offsetof(struct module_header, base),
    EDGE_HAS_COUNTER = 1,
    EDGE_HAS_TARGET = 2,
    EDGE_KIND_SHIFT = 2,
};

void module_begin(byte_buffer *description, const struct module_header *header, const char *path)
{
    struct module_header whole = *header;
    whole.file = file_header_create(MODULE_FORMAT, sizeof whole);
    buffer_append(description, &whole, sizeof whole);
    buffer_text(description, path);
}

void module_put_head(byte_buffer *description, const struct counted_function *function)
{
    buffer_uleb(description, function->address);
    buffer_text(description, function->name);
    buffer_u8(description, function->is_partial);
}

/* Encodes the outside of the graph as zero, and a block as one more than its zigzag distance from `*previous`, the last
 * block that was named. Zigzag coding puts the sign in the lowest bit. */
static void put_block_number(byte_buffer *description, uint32_t block, int64_t *previous)
{
    int64_t distance = block - *previous;
    buffer_uleb(description, block == NO_INDEX ? 0 : 1 + ((uint64_t)distance << 1 ^ (uint64_t)(distance >> 63)));
    *previous = block == NO_INDEX ? *previous : block;
}

static void put_edges(byte_buffer *description, const struct counted_function *function)
{
    int64_t previous = 0;
    buffer_uleb(description, function->edges.count);
    vector_for_each (edge, &function->edges) {
        bool has_target = edge->to == NO_INDEX && edge->target;
        buffer_u8(description,
                  (uint8_t)(edge->kind << EDGE_KIND_SHIFT | (has_target ? EDGE_HAS_TARGET : 0) | edge->has_counter));
        put_block_number(description, edge->from, &previous);
        put_block_number(description, edge->to, &previous);
        if (has_target)
            buffer_sleb(description, (int64_t)(edge->target - function->address));
    }
}

void module_put_graph(byte_buffer *description, const struct counted_function *function)
{
    uint64_t end = function->address;
    buffer_uleb(description, function->blocks.count);
    vector_for_each (block, &function->blocks) {
        buffer_sleb(description, (int64_t)(block->address - end));
        buffer_uleb(description, block->size);
        buffer_uleb(description, block->instructions);
        end = block->address + block->size;
    }
    put_edges(description, function);
    buffer_uleb(description, function->sites.count);
    vector_for_each (site, &function->sites)
        buffer_uleb(description, (uint64_t)site->block << 1 | site->is_call);
}

static uint64_t key_of(struct span description)
{
    return XXH3_64bits(description.bytes + KEYED_FROM, description.size - KEYED_FROM);
}

uint64_t module_end(byte_buffer *description)
{
    uint64_t key = key_of(buffer_span(description, 0));
    memcpy(description->items + offsetof(struct module_header, key), &key, sizeof key);
    return key;
}

struct error *module_init(struct span description, struct module *module)
{
    *module = (struct module){.description = description};
    struct cursor cursor = cursor_over(description);
    TRY(file_header_read(&cursor, MODULE_FORMAT, &module->header, sizeof module->header));
    module->path = cursor_text(&cursor);
    if (cursor.failed || module->header.key != key_of(description) || module->header.counter_count > description.size ||
        module->header.build_id.size > BUILD_ID_MAX_SIZE)
        return recording_file_is_damaged();
    module->counters = allocate(module->header.counter_count, sizeof *module->counters);
    return NULL;
}

void module_deinit(struct module *module)
{
    free(module->counters);
    map_deinit(&module->targets);
}

struct reader {
    const struct module *module;
    struct cursor cursor;
    uint64_t next_counter;
    uint64_t next_site;
    VECTOR(struct target_entry) targets; /* sorted by key, so that each site's are adjacent */
    bool has_run;                        /* whether the function being read has a counter that is not zero */
};

static uint32_t checked_block(struct reader *reader, const struct counted_function *function, uint64_t block)
{
    reader->cursor.failed |= block >= function->blocks.count;
    return reader->cursor.failed ? NO_INDEX : (uint32_t)block;
}

static uint32_t read_block_number(struct reader *reader, const struct counted_function *function, uint64_t *previous)
{
    uint64_t number = cursor_uleb(&reader->cursor);
    if (!number--)
        return NO_INDEX;
    *previous += number >> 1 ^ -(number & 1);
    return checked_block(reader, function, *previous);
}

static void read_blocks(struct reader *reader, struct counted_function *function)
{
    struct cursor *cursor = &reader->cursor;
    uint64_t end = function->address;
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        struct counted_block block = {.address = end + (uint64_t)cursor_sleb(cursor)};
        block.size = (uint32_t)cursor_uleb(cursor);
        block.instructions = (uint32_t)cursor_uleb(cursor);
        end = block.address + block.size;
        vector_push(&function->blocks, block);
    }
}

static void read_edges(struct reader *reader, struct counted_function *function)
{
    struct cursor *cursor = &reader->cursor;
    uint64_t previous = 0;
    for (uint64_t count = cursor_uleb(cursor); count && !cursor->failed; count--) {
        uint8_t bits = cursor_u8(cursor);
        struct counted_edge edge = {.kind = bits >> EDGE_KIND_SHIFT, .has_counter = bits & EDGE_HAS_COUNTER};
        edge.from = read_block_number(reader, function, &previous);
        edge.to = read_block_number(reader, function, &previous);
        if (bits & EDGE_HAS_TARGET)
            edge.target = function->address + (uint64_t)cursor_sleb(cursor);
        else if (edge.to != NO_INDEX)
            edge.target = function->blocks.items[edge.to].address;
        cursor->failed |= edge.kind >= FLOW_KINDS ||
                          (edge.has_counter && reader->next_counter == reader->module->header.counter_count);
        if (edge.has_counter && !cursor->failed)
            edge.count = reader->module->counters[reader->next_counter++];
        reader->has_run |= edge.count != 0;
        vector_push(&function->edges, edge);
    }
}

static void read_sites(struct reader *reader, struct counted_function *function)
{
    for (uint64_t count = cursor_uleb(&reader->cursor); count && !reader->cursor.failed; count--) {
        uint64_t bits = cursor_uleb(&reader->cursor);
        struct counted_site site = {checked_block(reader, function, bits >> 1), bits & 1};
        vector_push(&function->sites, site);
        uint64_t number = ++reader->next_site;
        for (size_t i = vector_lower_bound(&reader->targets, number << 32);
             i < reader->targets.count && reader->targets.items[i].key >> 32 == number; i++) {
            uint32_t offset = (uint32_t)reader->targets.items[i].key;
            uint64_t target = offset == TARGET_OUTSIDE ? 0 : reader->module->header.base + offset;
            vector_push(&function->targets, (struct counted_target){target, reader->targets.items[i].count, site});
        }
    }
}

static void read_function(struct reader *reader, struct counted_function *function)
{
    *function = (struct counted_function){.address = cursor_uleb(&reader->cursor)};
    function->name = cursor_text(&reader->cursor);
    function->is_partial = cursor_u8(&reader->cursor);
    reader->has_run = false;
    read_blocks(reader, function);
    read_edges(reader, function);
    read_sites(reader, function);
}

static struct error *read_functions(const struct module *module, bool all, bool all_partial,
                                    counted_function_vector *functions)
{
    struct reader reader = {.module = module, .cursor = cursor_over(module->description)};
    map_for_each (bucket, &module->targets)
        vector_push(&reader.targets, (struct target_entry){bucket->key_plus_one - 1, bucket->value});
    vector_sort_by_key(&reader.targets);
    cursor_take(&reader.cursor, module->header.file.header_size);
    cursor_text(&reader.cursor);
    for (uint64_t count = module->header.function_count; count && !reader.cursor.failed; count--) {
        struct counted_function function;
        read_function(&reader, &function);
        if (!reader.cursor.failed && (reader.has_run || all || (all_partial && function.is_partial))) {
            solve_flow(&function);
            vector_push(functions, function);
        } else {
            counted_function_deinit(&function);
        }
    }
    vector_deinit(&reader.targets);
    return reader.cursor.failed ? error_create("the description of %s is damaged; record again", module->path) : NULL;
}

struct error *module_read_functions(const struct module *module, bool all, counted_function_vector *functions)
{
    return read_functions(module, all, false, functions);
}

struct error *module_read_run_or_partial(const struct module *module, counted_function_vector *functions)
{
    return read_functions(module, false, true, functions);
}

void counted_function_deinit(struct counted_function *function)
{
    vector_deinit(&function->blocks);
    vector_deinit(&function->edges);
    vector_deinit(&function->sites);
    vector_deinit(&function->targets);
}

void counted_functions_deinit(counted_function_vector *functions)
{
    vector_for_each (function, functions)
        counted_function_deinit(function);
    vector_deinit(functions);
}
