/* Encodes a new unit's line table: a header with the files, and the line program that gives the unit's rows. */
#include "base/numbers.h"
#include "rewrite/dwarf/writer.h"

#include <dwarf.h>
#include <string.h>

enum {
    LINE_BASE = -5,
    LINE_RANGE = 14,
    OPCODE_BASE = 13,
};

uint32_t new_unit_file(struct new_unit *unit, const char *path)
{
    uint64_t *number = path ? map_at(&unit->file_numbers, (uintptr_t)path) : NULL;
    if (number && !*number) {
        vector_push(&unit->files, path);
        *number = unit->files.count;
    }
    return number ? (uint32_t)*number : 0;
}

void put_set_address(byte_buffer *program, uint64_t address)
{
    buffer_append(program, (const uint8_t[]){0, 1 + sizeof address, DW_LNE_set_address}, 3);
    buffer_append(program, &address, sizeof address);
}

static void put_operation(byte_buffer *program, uint8_t opcode, uint64_t operand)
{
    buffer_u8(program, opcode);
    buffer_uleb(program, operand);
}

static void put_discriminator(byte_buffer *program, uint32_t discriminator)
{
    buffer_append(program, (const uint8_t[]){0, 0, DW_LNE_set_discriminator}, 3);
    size_t start = program->count;
    buffer_uleb(program, discriminator);
    program->items[start - 2] = (uint8_t)(1 + program->count - start);
}

static void put_row(struct new_unit *unit, const struct new_row *last, const struct new_row *row, byte_buffer *program)
{
    int64_t line_step = (int64_t)row->line - last->line;
    uint64_t step = row->address - last->address;
    if (row->file != last->file)
        put_operation(program, DW_LNS_set_file, new_unit_file(unit, row->file));
    if (row->column != last->column)
        put_operation(program, DW_LNS_set_column, row->column);
    if (row->is_statement != last->is_statement)
        buffer_u8(program, DW_LNS_negate_stmt);
    if (row->ends_prologue)
        buffer_u8(program, DW_LNS_set_prologue_end);
    if (row->discriminator)
        put_discriminator(program, row->discriminator);
    if (line_step < LINE_BASE || line_step >= LINE_BASE + LINE_RANGE) {
        buffer_u8(program, DW_LNS_advance_line);
        buffer_sleb(program, line_step);
        line_step = 0;
    }
    if (step >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
        put_operation(program, DW_LNS_advance_pc, step);
        step = 0;
    }
    buffer_u8(program, (uint8_t)(OPCODE_BASE + step * LINE_RANGE + (uint64_t)(line_step - LINE_BASE)));
}

static void put_program(struct new_unit *unit, byte_buffer *program)
{
    struct new_row last = {0};
    vector_for_each (row, &unit->rows) {
        if (!last.file) {
            last = (struct new_row){row->address, .line = 1, .is_statement = true};
            put_set_address(program, row->address);
        }
        if (row->file) {
            put_row(unit, &last, row, program);
        } else {
            put_operation(program, DW_LNS_advance_pc, row->address - last.address);
            buffer_append(program, (const uint8_t[]){0, 1, DW_LNE_end_sequence}, 3);
        }
        last = *row;
    }
}

/* The path relative to `folder`, if it lies in there. Debuggers show a file as the table names it, so this keeps the
 * names short, as the compiler had them. */
static const char *relative_path(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    return length && strncmp(path, folder, length) == 0 && path[length] == '/' && path[length + 1] ? path + length + 1
                                                                                                   : path;
}

void write_lines(struct new_unit *unit)
{
    static const uint8_t settings[] = {1, 1, true, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE};
    static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    byte_buffer *table = &unit->writer->sections[DEBUG_LINES];
    byte_buffer program = {0};
    put_program(unit, &program);
    size_t start = table->count;
    buffer_u32(table, 0);
    buffer_append(table, &(uint16_t){NEW_UNIT_VERSION}, sizeof(uint16_t));
    size_t header = table->count;
    buffer_u32(table, 0);
    buffer_append(table, settings, sizeof settings);
    buffer_append(table, operand_counts, sizeof operand_counts);
    buffer_u8(table, 0); /* no folders */
    vector_for_each (file, &unit->files) {
        buffer_text(table, **file ? relative_path(*file, dwarf_text_of(&unit->original->entry, DW_AT_comp_dir)) : "?");
        buffer_extend(table, 3); /* its folder, time and size */
    }
    buffer_u8(table, 0);
    close_length(table, header);
    buffer_append(table, program.items, program.count);
    close_length(table, start);
    vector_deinit(&program);
}
