/* Spreads the heat of each block over the cache lines that it covers, and lists the blocks of the hottest functions. */
#include "report/page/heat_map.h"

#include "base/numbers.h"
#include "report/json.h"

enum {
    LINE_BYTES = 64,
    MAX_BLOCK_LINES = 1 << 14, /* so that a damaged size cannot fill the memory */
    DETAILED_FUNCTIONS = 20,
};

/* The heat that one function, given by its row in the report, has in one cache line. */
struct line_heat {
    uint64_t line;
    uint64_t heat;
    uint32_t row;
};

typedef VECTOR(struct line_heat) line_heat_vector;

struct heat_map {
    const struct new_layout *layout;
    line_heat_vector before;
    line_heat_vector after;
    json_t *details;
};

static void add_heat(line_heat_vector *lines, uint32_t row, struct counted_block block)
{
    uint64_t end = block.address + min_u64(block.size, (uint64_t)MAX_BLOCK_LINES * LINE_BYTES);
    for (uint64_t address = block.address; block.count && address < end;) {
        uint64_t line = address / LINE_BYTES;
        uint64_t size = min_u64(end - address, LINE_BYTES - address % LINE_BYTES);
        if (!lines->count || vector_last(lines)->line != line || vector_last(lines)->row != row)
            vector_push(lines, (struct line_heat){line, 0, row});
        vector_last(lines)->heat += size * block.count;
        address += size;
    }
}

/* Encodes the lines as a flat array, with three numbers for each: the distance from the line before, the heat, and the
 * function's row. */
static json_t *lines_json(line_heat_vector *lines)
{
    json_t *numbers = json_array();
    uint64_t previous = 0;
    vector_sort_by_key(lines);
    vector_for_each (line, lines) {
        json_array_append_new(numbers, json_count(line->line - previous));
        json_array_append_new(numbers, json_count(line->heat));
        json_array_append_new(numbers, json_count(line->row));
        previous = line->line;
    }
    return numbers;
}

struct moved_blocks {
    const struct moved_block *items;
    size_t count;
};

static struct moved_blocks blocks_of_copy(const struct new_layout *layout, uint64_t function)
{
    size_t first = vector_lower_bound(&layout->blocks, function);
    size_t end = vector_lower_bound(&layout->blocks, function + 1);
    return first < end ? (struct moved_blocks){&layout->blocks.items[first], end - first} : (struct moved_blocks){0};
}

/* Encodes a block as an array. `last` is an original block's number of instructions, or a moved block's part. */
static json_t *block_json(uint64_t address, uint64_t size, uint64_t count, uint64_t last)
{
    return json_pack("[oooo]", json_count(address), json_count(size), json_count(count), json_count(last));
}

static json_t *detail_json(uint32_t row, const struct counted_function *function, struct moved_blocks copy)
{
    json_t *before = json_array();
    json_t *after = json_array();
    vector_for_each (block, &function->blocks)
        json_array_append_new(before, block_json(block->address, block->size, block->count, block->instructions));
    vector_for_each (block, &copy)
        json_array_append_new(after, block_json(block->address, block->size, block->count, block->part));
    return json_pack("{so so so}", "row", json_count(row), "before", before, "after", after);
}

static void add_function(struct heat_map *map, uint32_t row, const struct counted_function *function)
{
    struct moved_blocks copy = blocks_of_copy(map->layout, function->address);
    vector_for_each (block, &function->blocks) {
        add_heat(&map->before, row, *block);
        if (!copy.count && !map->layout->obstacle)
            add_heat(&map->after, row, *block);
    }
    vector_for_each (block, &copy)
        add_heat(&map->after, row, (struct counted_block){block->address, block->count, block->size});
    if (json_array_size(map->details) < DETAILED_FUNCTIONS)
        json_array_append_new(map->details, detail_json(row, function, copy));
}

static json_t *range_json(struct code_range range)
{
    return json_pack("[oo]", json_count(range.start), json_count(range.end));
}

static json_t *after_json(struct heat_map *map)
{
    const struct forecast *forecast = &map->layout->forecast;
    json_t *parts = json_array();
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        json_array_append_new(parts, range_json(map->layout->parts[kind]));
    return json_pack("{so so so so so so}", "lines", lines_json(&map->after), "parts", parts, "instructions",
                     json_count(forecast->instructions), "instructions_in_new_code",
                     json_count(forecast->instructions_in_new_code), "taken_before", json_count(forecast->taken_before),
                     "taken_after", json_count(forecast->taken_after));
}

/* Widens `code` to cover all the module's instrumented blocks, whether or not they ran. */
static struct error *widen_to_module(const struct module *module, struct code_range *code)
{
    counted_function_vector functions = {0};
    struct error *error = module_read_functions(module, true, &functions);
    vector_for_each (function, &functions)
        vector_for_each (block, &function->blocks)
            *code = (struct code_range){min_u64(code->start, block->address),
                                        max_u64(code->end, block->address + block->size)};
    counted_functions_deinit(&functions);
    return error;
}

struct error *heat_map_json(const struct counts_report *report, const struct module *module,
                            const struct new_layout *layout, json_t **json)
{
    struct code_range code = {UINT64_MAX, 0};
    TRY(widen_to_module(module, &code));
    struct heat_map map = {layout, .details = json_array()};
    vector_for_each (row, &report->rows)
        if (build_ids_equal(&row->module->header.build_id, &module->header.build_id))
            add_function(&map, (uint32_t)(row - report->rows.items), &row->function);
    *json = json_pack("{so so so so}", "path", json_text(module->path), "code", range_json(code), "lines",
                      lines_json(&map.before), "details", map.details);
    if (layout->obstacle)
        json_object_set_new(*json, "obstacle", json_text(layout->obstacle->message));
    else
        json_object_set_new(*json, "after", after_json(&map));
    vector_deinit(&map.before);
    vector_deinit(&map.after);
    return NULL;
}
