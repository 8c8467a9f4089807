/* Encodes and decodes the description of a module in a `memory` recording. docs/formats.md has the encoding. */
#include "recording/memory/code.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"
#include "recording/memory/data_format.h"

#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    KEYED_FROM = offsetof(struct code_header, base),
    MAX_RATIO = 1 << 15, /* zstd compresses no better, so a larger claimed size means damage */
};

/* Encodes each line as its difference from the one before. Source files are numbered, and a file's path follows the
 * first use of its number. */
static void put_lines(const struct traced_code *code, byte_buffer *body)
{
    struct map numbers = {0};
    struct traced_line last = {0};
    vector_for_each (line, &code->lines) {
        bool is_overruled = line < vector_last(&code->lines) && line[1].address == line->address;
        if (is_overruled || (line->file == last.file && line->line == last.line))
            continue;
        uint64_t *number = line->file ? map_at(&numbers, (uintptr_t)line->file) : NULL;
        bool is_new = number && !*number;
        if (is_new)
            *number = numbers.count;
        buffer_uleb(body, line->address - last.address);
        buffer_sleb(body, (int64_t)line->line - last.line);
        buffer_uleb(body, number ? *number : 0);
        if (is_new)
            buffer_text(body, line->file);
        last = *line;
    }
    map_deinit(&numbers);
}

void traced_code_read_lines(struct traced_code *code)
{
    struct cursor cursor = cursor_over(code->unread_lines);
    VECTOR(const char *) files = {0};
    vector_push(&files, NULL);
    for (struct traced_line line = {0}; cursor_remaining(&cursor);) {
        line.address += cursor_uleb(&cursor);
        line.line += (uint32_t)cursor_sleb(&cursor);
        uint64_t number = cursor_uleb(&cursor);
        if (number == files.count)
            vector_push(&files, cursor_text(&cursor));
        line.file = number < files.count ? files.items[number] : NULL;
        vector_push(&code->lines, line);
    }
    code->unread_lines = (struct span){0};
    vector_deinit(&files);
}

const struct function_range *traced_code_function_at(const struct traced_code *code, uint64_t address)
{
    const struct function_range *range = vector_floor(&code->ranges, address);
    return range && address < range->end ? range : NULL;
}

uint64_t traced_code_write(const struct traced_code *code, byte_buffer *description)
{
    byte_buffer body = {0};
    buffer_append(&body, code->runs, code->run_count * sizeof *code->runs);
    buffer_append(&body, code->steps, code->step_count * sizeof *code->steps);
    buffer_append(&body, code->code.bytes, code->code.size);
    buffer_uleb(&body, code->ranges.count);
    vector_for_each (range, &code->ranges) {
        buffer_uleb(&body, range->start);
        buffer_uleb(&body, range->end - range->start);
        buffer_sleb(&body, (int64_t)(range->function - range->start));
        buffer_text(&body, range->name);
    }
    buffer_uleb(&body, code->data.size);
    buffer_append(&body, code->data.bytes, code->data.size);
    put_lines(code, &body);
    struct code_header header = {file_header_create(CODE_FORMAT, sizeof header),
                                 .base = code->base,
                                 .unpacked_size = body.count,
                                 .first_number = code->first_number,
                                 .run_count = code->run_count,
                                 .step_count = code->step_count,
                                 .code_offset = (uint32_t)(code->code.address - code->base),
                                 .code_size = (uint32_t)code->code.size,
                                 .id_size = code->id.size};
    memcpy(header.id, code->id.bytes, code->id.size);
    buffer_append(description, &header, sizeof header);
    buffer_text(description, code->path);
    size_t room = ZSTD_compressBound(body.count);
    uint8_t *packed = buffer_extend(description, room);
    description->count -= room - ZSTD_compress(packed, room, body.items, body.count, 1);
    vector_deinit(&body);
    header.key = XXH3_64bits(description->items + KEYED_FROM, description->count - KEYED_FROM) >> 1;
    memcpy(description->items, &header, sizeof header);
    return header.key;
}

/* Whether all indexes and enums are in range, so that the decoder needs no checks of its own. */
static bool is_sound(const struct traced_code *code)
{
    bool is_sound = code->first_number >= FIRST_RUN_NUMBER && code->first_number < ENTRY_NUMBER_LIMIT;
    for (const struct trace_step *step = code->steps; step < code->steps + code->step_count; step++)
        is_sound &= step->type < ACCESS_TYPES && step->flow < FETCH_FLOWS && step->shift < 4 &&
                    (step->base | step->index | step->segment) < TERM_PLACES;
    for (const struct trace_run *run = code->runs; is_sound && run < code->runs + code->run_count; run++)
        is_sound =
            point_of_event(run->event) < ALLOCATOR_POINTS &&
            (uint64_t)run->first_step + run->step_count <= code->step_count &&
            (run->step_count ? run->last_fetch < run->step_count && code->steps[run->first_step].type == ACCESS_FETCH
                             : run->event || (run->traits & RUN_STARTS_REPEAT));
    return is_sound;
}

static bool read_body(const struct code_header *header, struct cursor *body, struct traced_code *code)
{
    code->runs = (const void *)cursor_take(body, header->run_count * sizeof *code->runs).bytes;
    code->steps = (const void *)cursor_take(body, header->step_count * sizeof *code->steps).bytes;
    code->code = cursor_take(body, header->code_size);
    code->code.address = header->base + header->code_offset;
    for (uint64_t count = cursor_uleb(body); count && !body->failed; count--) {
        struct function_range range = {.start = cursor_uleb(body)};
        range.end = range.start + cursor_uleb(body);
        range.function = range.start + (uint64_t)cursor_sleb(body);
        range.name = cursor_text(body);
        vector_push(&code->ranges, range);
    }
    if (header->file.version > 1)
        code->data = cursor_take(body, cursor_uleb(body));
    code->unread_lines = cursor_take(body, cursor_remaining(body));
    return !body->failed && (!code->run_count || (code->step_count && is_sound(code)));
}

struct error *traced_code_read(struct span description, struct traced_code *code)
{
    struct cursor cursor = cursor_over(description);
    struct code_header header;
    *code = (struct traced_code){0};
    TRY(file_header_read(&cursor, CODE_FORMAT, &header, sizeof header));
    const char *path = cursor_text(&cursor);
    struct span packed = cursor_take(&cursor, cursor_remaining(&cursor));
    if (header.key != XXH3_64bits(description.bytes + KEYED_FROM, description.size - KEYED_FROM) >> 1 ||
        header.id_size > BUILD_ID_MAX_SIZE || header.unpacked_size / MAX_RATIO > packed.size)
        return recording_file_is_damaged();
    *code = (struct traced_code){header.key,          text_copy(path),
                                 {header.id_size},    header.base,
                                 header.first_number, header.run_count,
                                 header.step_count,   .storage = reallocate(NULL, header.unpacked_size + 1, 1)};
    memcpy(code->id.bytes, header.id, header.id_size);
    struct cursor body = cursor_over((struct span){code->storage, header.unpacked_size, 0});
    bool is_whole =
        ZSTD_decompress(code->storage, header.unpacked_size, packed.bytes, packed.size) == header.unpacked_size;
    return is_whole && read_body(&header, &body, code) ? NULL : recording_file_is_damaged();
}

void traced_code_deinit(struct traced_code *code)
{
    free((char *)code->path);
    free(code->storage);
    vector_deinit(&code->ranges);
    vector_deinit(&code->lines);
}
