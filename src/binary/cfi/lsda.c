/* Reads and writes LSDAs. Only the call sites are encoded anew, and the types rebased; the rest is copied as bytes. */
#include "binary/cfi/lsda.h"

#include "base/numbers.h"
#include "binary/cfi/pointer.h"

#include <string.h>

enum {
    MAX_ACTION_CHAIN = 1 << 12 /* a longer one is taken for a cycle */
};

/* The extent of one LSDA's tables, which grows as the call sites' actions are followed. */
struct reader {
    struct span memory;
    uint8_t type_encoding;
    uint8_t site_encoding;
    uint64_t types_end; /* zero without a type table; specifications start here */
    uint64_t actions_start;
    uint64_t actions_end;
    uint64_t specifications_end;
    uint64_t type_count;
};

/* Follows the exception specification that a negative filter leads to: a list of type indices that ends with zero. */
static bool follow_specification(struct reader *reader, int64_t filter)
{
    struct cursor cursor = cursor_at(reader->memory, reader->types_end + ~(uint64_t)filter);
    for (uint64_t type; (type = cursor_uleb(&cursor));)
        reader->type_count = max_u64(reader->type_count, type);
    reader->specifications_end = max_u64(reader->specifications_end, cursor_address(&cursor));
    return !cursor.failed && reader->types_end;
}

/* Follows a chain of actions, each a type filter and the distance to the next, and notes how far the tables reach. */
static bool follow_actions(struct reader *reader, uint64_t action)
{
    uint64_t address = reader->actions_start + action - 1;
    for (uint32_t length = 0; length < MAX_ACTION_CHAIN && address >= reader->actions_start; length++) {
        struct cursor cursor = cursor_at(reader->memory, address);
        int64_t filter = cursor_sleb(&cursor);
        uint64_t link = cursor_address(&cursor);
        int64_t distance = cursor_sleb(&cursor);
        if (cursor.failed || (filter < 0 && !follow_specification(reader, filter)))
            return false;
        if (filter > 0)
            reader->type_count = max_u64(reader->type_count, (uint64_t)filter);
        reader->actions_end = max_u64(reader->actions_end, cursor_address(&cursor));
        if (!distance)
            return true;
        address = link + (uint64_t)distance;
    }
    return false;
}

static bool read_sites(struct reader *reader, const struct cfi_fde *fde, lsda_site_vector *sites)
{
    struct cursor header = cursor_at(reader->memory, fde->lsda);
    uint8_t base_encoding = cursor_u8(&header);
    uint64_t pad_base = base_encoding == DW_EH_PE_omit ? fde->start : cfi_read_pointer(&header, base_encoding);
    reader->type_encoding = cursor_u8(&header);
    if (reader->type_encoding != DW_EH_PE_omit) {
        uint64_t distance = cursor_uleb(&header);
        reader->specifications_end = reader->types_end = cursor_address(&header) + distance;
    }
    uint8_t encoding = reader->site_encoding = cursor_u8(&header);
    uint64_t table_size = cursor_uleb(&header);
    struct cursor table = cursor_over(cursor_take(&header, table_size));
    reader->actions_end = reader->actions_start = cursor_address(&header);

    for (uint64_t covered = 0; cursor_remaining(&table) && covered < fde->size;) {
        uint64_t offset = cfi_read_number(&table, encoding);
        uint64_t size = cfi_read_number(&table, encoding);
        uint64_t pad = cfi_read_number(&table, encoding);
        uint64_t action = cursor_uleb(&table);
        if (offset < covered || offset > fde->size || size > fde->size - offset)
            return false;
        covered = offset + size;
        if (!size)
            continue;
        if (action && !follow_actions(reader, action))
            return false;
        vector_push(sites,
                    (struct lsda_site){fde->start + offset, fde->start + covered, pad ? pad_base + pad : 0, action});
    }
    return !header.failed && !table.failed && encoding <= 0x0f;
}

/* Keeps the bytes from `start` to `end` if they are longer than `kept`, and returns false if the two disagree. The hot
 * and cold fragments of a function each hold the same table, but use different lengths of it. */
static bool keep_longer(struct span *kept, struct span memory, uint64_t start, uint64_t end)
{
    struct cursor cursor = cursor_at(memory, start);
    struct span other = cursor_take(&cursor, end - start);
    size_t common = min_u64(kept->size, other.size);
    if (common && other.bytes && memcmp(kept->bytes, other.bytes, common) != 0)
        return false;
    if (other.size > kept->size)
        *kept = other;
    return true;
}

/* The size of an encoded field in bytes, if it is 4 or 8; zero for any other encoding. */
static size_t fixed_size_of(uint8_t encoding)
{
    uint8_t format = encoding & 0x07;
    if (format == DW_EH_PE_udata4)
        return 4;
    return format == DW_EH_PE_absptr || format == DW_EH_PE_udata8 ? 8 : 0;
}

static bool read_types(const struct reader *reader, struct lsda_handlers *handlers)
{
    if (!reader->types_end)
        return reader->type_count == 0;
    uint64_t entry_size = fixed_size_of(reader->type_encoding);
    if (!entry_size || (handlers->has_type_table && handlers->type_encoding != reader->type_encoding))
        return false;
    handlers->has_type_table = true;
    handlers->type_encoding = reader->type_encoding;
    for (uint64_t index = 1; index <= reader->type_count; index++) {
        struct cursor cursor = cursor_at(reader->memory, reader->types_end - index * entry_size);
        uint64_t type = cfi_read_pointer(&cursor, reader->type_encoding);
        if (index > handlers->types.count)
            vector_push(&handlers->types, type);
        if (cursor.failed || handlers->types.items[index - 1] != type)
            return false;
    }
    return true;
}

bool lsda_read(struct span memory, const struct cfi_fde *fde, lsda_site_vector *sites, struct lsda_handlers *handlers)
{
    struct reader reader = {.memory = memory};
    if (!read_sites(&reader, fde, sites))
        return false;
    handlers->site_encoding = reader.site_encoding;
    return read_types(&reader, handlers) &&
           keep_longer(&handlers->actions, memory, reader.actions_start, reader.actions_end) &&
           keep_longer(&handlers->specifications, memory, reader.types_end, reader.specifications_end);
}

static void put_number(byte_buffer *buffer, uint8_t encoding, uint64_t number)
{
    if (fixed_size_of(encoding))
        buffer_append(buffer, &number, fixed_size_of(encoding));
    else
        buffer_uleb(buffer, number);
}

/* Chooses the encoding of the call sites: the original's if it has a fixed size, or else ULEB128. A landing pad may lie
 * below the code, in another part. Its offset then wraps around and needs all 64 bits, which ULEB128 holds. */
static uint8_t site_encoding_for(uint64_t code_start, const lsda_site_vector *sites, uint8_t original)
{
    vector_for_each (site, sites)
        if (site->landing_pad && site->landing_pad - code_start > INT32_MAX)
            return DW_EH_PE_uleb128;
    return original && fixed_size_of(original) ? original : DW_EH_PE_uleb128;
}

/* Writes everything from the call-site encoding to the end of the actions. */
static void put_tables(byte_buffer *tables, uint64_t code_start, const lsda_site_vector *sites,
                       const struct lsda_handlers *handlers)
{
    uint8_t encoding = site_encoding_for(code_start, sites, handlers->site_encoding);
    byte_buffer table = {0};
    vector_for_each (site, sites) {
        put_number(&table, encoding, site->start - code_start);
        put_number(&table, encoding, site->end - site->start);
        put_number(&table, encoding, site->landing_pad ? site->landing_pad - code_start : 0);
        buffer_uleb(&table, site->action);
    }
    buffer_u8(tables, encoding);
    buffer_uleb(tables, table.count);
    buffer_append(tables, table.items, table.count);
    buffer_append(tables, handlers->actions.bytes, handlers->actions.size);
    vector_deinit(&table);
}

uint64_t lsda_write(byte_buffer *section, uint64_t section_address, uint64_t code_start, const lsda_site_vector *sites,
                    const struct lsda_handlers *handlers)
{
    uint64_t address = section_address + section->count;
    /* No base for the landing pads: Rust 1.63's personality routine reads a relative one four bytes too high. */
    buffer_u8(section, DW_EH_PE_omit);

    byte_buffer tables = {0};
    put_tables(&tables, code_start, sites, handlers);
    if (handlers->has_type_table) {
        buffer_u8(section, handlers->type_encoding);
        buffer_uleb(section, tables.count + fixed_size_of(handlers->type_encoding) * handlers->types.count);
    } else {
        buffer_u8(section, DW_EH_PE_omit);
    }
    buffer_append(section, tables.items, tables.count);
    vector_deinit(&tables);

    for (size_t index = handlers->types.count; index > 0; index--) {
        uint64_t type = handlers->types.items[index - 1];
        bool is_relative = type && (handlers->type_encoding & 0x70) == DW_EH_PE_pcrel;
        put_number(section, handlers->type_encoding, is_relative ? type - section_address - section->count : type);
    }
    buffer_append(section, handlers->specifications.bytes, handlers->specifications.size);
    return address;
}
