/* Moves lines and inlined calls of the original code out of the patches. These are the only changes to the
 * original's DWARF. No offset in it may move, so a line table or a list of ranges that changes is written again at
 * its section's end, and the attribute that refers to it is pointed there. */
#include "base/numbers.h"
#include "rewrite/dwarf/writer.h"

#include <dwarf.h>
#include <string.h>

/* The end of the patch, if `address` lies inside one and is not its start; otherwise `address`. */
static uint64_t off_patches(const struct dwarf_writer *writer, uint64_t address)
{
    const struct address_range *patch = vector_floor(&writer->patches, address);
    return patch && patch->start < address && address < patch->end ? patch->end : address;
}

/* Overwrites the start of an attribute's value, unless that lies in a split unit. */
static void set_value(struct dwarf_writer *writer, Dwarf_Die *entry, const Dwarf_Attribute *attribute, uint64_t value,
                      size_t size)
{
    byte_buffer *info = &writer->sections[DEBUG_INFO];
    size_t offset = dwarf_dieoffset(entry) + (size_t)(attribute->valp - (unsigned char *)entry->addr);
    if (dwarf_cu_getdwarf(entry->cu) == writer->index->file.dwarf && offset + size <= info->count)
        memcpy(info->items + offset, &value, size);
}

/* A line table that is being read: the settings from its header, and the state of its program. */
struct line_table {
    struct cursor program;
    size_t length_size; /* 4, or 12 in the 64-bit format */
    uint8_t step;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    struct span operand_counts;
    uint64_t address;
    uint64_t last_row; /* the new address of the sequence's latest row */
};

/* Reads the header of the table at `offset`. The `program` cursor then spans the whole table, and stands at its
 * first operation. */
static bool open_line_table(struct span section, uint64_t offset, struct line_table *table)
{
    struct cursor cursor = cursor_at(section, offset);
    struct cursor whole = cursor;
    uint64_t length = cursor_u32(&cursor);
    table->length_size = length == UINT32_MAX ? 12 : 4;
    length = length == UINT32_MAX ? cursor_u64(&cursor) : length;
    cursor = cursor_over(cursor_take(&whole, table->length_size + min_u64(length, UINT32_MAX)));
    cursor_take(&cursor, table->length_size);
    uint16_t version = cursor_u16(&cursor);
    cursor_take(&cursor, version >= 5 ? 2 : 0);
    uint64_t header_size = table->length_size == 4 ? cursor_u32(&cursor) : cursor_u64(&cursor);
    struct cursor header = cursor_over(cursor_take(&cursor, header_size));
    table->program = cursor;
    table->step = cursor_u8(&header);
    cursor_take(&header, version >= 4 ? 2 : 1);
    table->line_base = (int8_t)cursor_u8(&header);
    table->line_range = cursor_u8(&header);
    table->opcode_base = cursor_u8(&header);
    table->operand_counts = cursor_take(&header, table->opcode_base - 1U);
    return !header.failed && table->line_range && table->opcode_base > DW_LNS_fixed_advance_pc;
}

/* Steps over one operation. Returns whether it makes a row, or ends a sequence. */
static bool run_operation(struct line_table *table, bool *is_end, int64_t *line_step)
{
    struct cursor *program = &table->program;
    uint8_t opcode = cursor_u8(program);
    if (opcode >= table->opcode_base || opcode == DW_LNS_const_add_pc) {
        uint32_t adjusted = (opcode == DW_LNS_const_add_pc ? UINT8_MAX : opcode) - (uint32_t)table->opcode_base;
        table->address += (uint64_t)table->step * (adjusted / table->line_range);
        *line_step = table->line_base + (int64_t)(adjusted % table->line_range);
    } else if (opcode == DW_LNS_advance_pc || opcode == DW_LNS_fixed_advance_pc) {
        table->address += opcode == DW_LNS_advance_pc ? table->step * cursor_uleb(program) : cursor_u16(program);
    } else if (opcode) {
        for (uint8_t left = table->operand_counts.bytes[opcode - 1]; left; left--)
            cursor_uleb(program);
    } else {
        struct cursor extended = cursor_over(cursor_take(program, cursor_uleb(program)));
        uint8_t kind = cursor_u8(&extended);
        table->address = kind == DW_LNE_set_address ? cursor_u64(&extended) : table->address;
        *is_end = kind == DW_LNE_end_sequence;
    }
    return *is_end || opcode >= table->opcode_base || opcode == DW_LNS_copy;
}

/* Copies one operation of the line program. If it makes a row inside a patch, the copy makes that row behind the
 * patch. Returns whether it changed anything. */
static bool copy_operation(const struct dwarf_writer *writer, struct line_table *table, byte_buffer *copy)
{
    size_t start = table->program.offset;
    bool is_end = false;
    int64_t line_step = 0;
    bool is_row = run_operation(table, &is_end, &line_step);
    uint64_t address = is_end ? max_u64(table->address, table->last_row) : off_patches(writer, table->address);
    bool moves = is_row && address != table->address;
    if (moves)
        put_set_address(copy, address);
    if (moves && !is_end) {
        buffer_u8(copy, DW_LNS_advance_line);
        buffer_sleb(copy, line_step);
        buffer_u8(copy, DW_LNS_copy);
        put_set_address(copy, table->address);
    } else {
        buffer_append(copy, table->program.span.bytes + start, table->program.offset - start);
    }
    table->last_row = is_row ? (is_end ? 0 : address) : table->last_row;
    table->address = is_end ? 0 : table->address;
    return moves;
}

static void move_rows(struct dwarf_writer *writer, Dwarf_Die *unit)
{
    byte_buffer *section = &writer->sections[DEBUG_LINES];
    struct line_table table = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        !open_line_table(buffer_span(section, 0), offset, &table))
        return;
    byte_buffer copy = {0};
    bool has_changed = false;
    buffer_append(&copy, table.program.span.bytes, table.program.offset);
    while (cursor_remaining(&table.program))
        has_changed |= copy_operation(writer, &table, &copy);
    if (has_changed && !table.program.failed) {
        buffer_set_u32(&copy, table.length_size == 4 ? 0 : 4, (uint32_t)(copy.count - table.length_size));
        set_value(writer, unit, &attribute, section->count, sizeof(uint32_t));
        buffer_append(section, copy.items, copy.count);
    }
    vector_deinit(&copy);
}

static void move_address(struct dwarf_writer *writer, Dwarf_Die *entry, uint32_t name)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    if (dwarf_attr(entry, name, &attribute) && attribute.form == DW_FORM_addr && !dwarf_formaddr(&attribute, &address))
        set_value(writer, entry, &attribute, off_patches(writer, address), sizeof address);
}

static void replace_ranges(struct dwarf_writer *writer, struct indexed_unit *unit, Dwarf_Die *entry,
                           const range_vector *ranges)
{
    Dwarf_Attribute attribute;
    Dwarf_Half version = 0;
    Dwarf_Word base;
    uint8_t offset_size = 0;
    dwarf_cu_die(entry->cu, &(Dwarf_Die){0}, &version, NULL, NULL, &offset_size, NULL, NULL);
    if (dwarf_attr(entry, DW_AT_high_pc, &attribute)) {
        const struct address_range *range = ranges->items;
        if (attribute.form == DW_FORM_data4 || attribute.form == DW_FORM_data8 || attribute.form == DW_FORM_addr)
            set_value(writer, entry, &attribute, range->end - (attribute.form == DW_FORM_addr ? 0 : range->start), 4);
    } else if (dwarf_attr(entry, DW_AT_ranges, &attribute) && attribute.form != DW_FORM_rnglistx) {
        set_value(writer, entry, &attribute, (version < 5 ? write_ranges : write_range_list)(writer, ranges), 4);
    } else if (dwarf_formudata(dwarf_attr(&unit->entry, DW_AT_rnglists_base, &(Dwarf_Attribute){0}), &base) == 0 &&
               dwarf_cu_getdwarf(entry->cu) == writer->index->file.dwarf) {
        uint64_t offset_entry = base + offset_size * cursor_uleb(&(struct cursor){{attribute.valp, 5}});
        if (offset_entry + sizeof(uint32_t) <= writer->sections[DEBUG_RANGE_LISTS].count)
            buffer_set_u32(&writer->sections[DEBUG_RANGE_LISTS], offset_entry,
                           write_range_list(writer, ranges) - (uint32_t)base);
    }
}

static void move_inlined_call(struct dwarf_writer *writer, struct indexed_unit *unit, Dwarf_Die entry)
{
    range_vector ranges = {0};
    bool has_changed = false;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t offset = 0; (offset = dwarf_ranges(&entry, offset, &base, &start, &end)) > 0;) {
        uint64_t moved = off_patches(writer, start);
        has_changed |= moved != start;
        vector_push(&ranges, (struct address_range){moved, max_u64(moved, end)});
    }
    if (has_changed)
        replace_ranges(writer, unit, &entry, &ranges);
    move_address(writer, &entry, DW_AT_low_pc);
    move_address(writer, &entry, DW_AT_entry_pc);
    vector_deinit(&ranges);
}

/* Moves the addresses in .debug_addr. All of it can be treated as addresses: each table's header is as long as one,
 * and never looks like an address in the code. */
static void move_listed_addresses(struct dwarf_writer *writer)
{
    const byte_buffer *section = &writer->sections[DEBUG_ADDRESSES];
    for (size_t offset = 0; offset + sizeof(uint64_t) <= section->count; offset += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, section->items + offset, sizeof address);
        memcpy(section->items + offset, &(uint64_t){off_patches(writer, address)}, sizeof address);
    }
}

void keep_breakpoints_off_patches(struct dwarf_writer *writer)
{
    struct map done = {0};
    vector_for_each (patch, &writer->patches) {
        for (uint64_t address = patch->start + 1; address < patch->end; address++) {
            struct indexed_unit *unit = dwarf_index_unit_at(writer->index, address);
            if (!unit || (*map_at(&done, (uintptr_t)unit))++)
                continue;
            move_rows(writer, &unit->entry);
            for (uint32_t i = 0; i < unit->scopes.count; i++)
                if (unit->scopes.items[i].parent != NO_INDEX)
                    move_inlined_call(writer, unit, indexed_scope_entry(unit, i));
        }
    }
    move_listed_addresses(writer);
    map_deinit(&done);
}
