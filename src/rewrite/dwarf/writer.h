/* The state and the steps of describe_copies. Private to this folder.
 *
 * For each new unit, gather.c collects scopes and rows of the line table, and then entries.c and lines.c encode
 * them. patched.c makes the few changes that the original's own units need. */
#pragma once

#include "rewrite/dwarf/copies.h"

/* The sections that change. */
enum debug_section {
    DEBUG_INFO,
    DEBUG_ABBREVIATIONS,
    DEBUG_LINES,
    DEBUG_RANGES,
    DEBUG_RANGE_LISTS,
    DEBUG_UNIT_RANGES,
    DEBUG_ADDRESSES,
    DEBUG_SECTIONS,
};

enum {
    NEW_UNIT_VERSION = 4 /* of DWARF */
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VECTOR(struct address_range) range_vector;

struct dwarf_writer {
    struct dwarf_index *index;            /* of the original's DWARF */
    byte_buffer sections[DEBUG_SECTIONS]; /* each starts as a copy of the original's, uncompressed */
    range_vector patches;                 /* sorted */
    uint32_t abbreviations;               /* the offset of the abbreviation table that all new units share */
};

/* A function or an inlined call in the copies. Scopes form trees, linked by their indexes in the new unit; a link is
 * NO_INDEX where there is no such scope. */
struct new_scope {
    struct indexed_unit *unit; /* the original's unit, which has the scope that this one repeats */
    uint32_t number;           /* that scope's index there */
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    struct source_frame call; /* for an inlined call, where it stands in the source */
    range_vector ranges;
};

/* A row of a new line table. */
struct new_row {
    uint64_t address;
    uint64_t original; /* the address that the code at `address` came from */
    const char *file;  /* NULL ends a sequence */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t scope; /* the innermost one, or NO_INDEX */
    bool is_statement;
    bool ends_prologue;
};

/* The new unit for the copies of one of the original's units. Start with a zeroed value whose `writer` and
 * `original` are set. */
struct new_unit {
    struct dwarf_writer *writer;
    struct indexed_unit *original;
    VECTOR(struct new_scope) scopes;
    struct map scope_numbers; /* index plus one of each scope of the current function, by a hash of what it repeats */
    VECTOR(struct new_row) rows;
    range_vector ranges;
    struct map file_numbers; /* by the address of libdw's string for the path */
    VECTOR(const char *) files;
};

/* Collects the scopes and the rows for one copy. */
void new_unit_add(struct new_unit *unit, const struct copied_function *function);
void new_unit_deinit(struct new_unit *unit);

/* The file's number in the unit's line table, to which it is added if need be. Zero for NULL. */
uint32_t new_unit_file(struct new_unit *unit, const char *path);

/* Appends the table for all new units to .debug_abbrev. */
void write_abbreviations(struct dwarf_writer *writer);

/* Appends the unit to .debug_info and .debug_aranges, and then calls write_lines, which appends to .debug_line. */
void write_unit(struct new_unit *unit);
void write_lines(struct new_unit *unit);

/* Each appends a list of ranges and returns its offset: write_ranges to .debug_ranges, and write_range_list to
 * .debug_rnglists, for a unit of DWARF 5. */
uint32_t write_ranges(struct dwarf_writer *writer, const range_vector *ranges);
uint32_t write_range_list(struct dwarf_writer *writer, const range_vector *ranges);

/* Appends DW_LNE_set_address to a line program. */
void put_set_address(byte_buffer *program, uint64_t address);

/* Makes the original's lines and inlined calls that start inside a patch start behind it. A debugger would otherwise
 * put a breakpoint into the middle of the jump. */
void keep_breakpoints_off_patches(struct dwarf_writer *writer);

/* Sets the 32-bit length that opens what was written from `start` on. */
static inline void close_length(byte_buffer *section, size_t start)
{
    buffer_set_u32(section, start, (uint32_t)(section->count - start - sizeof(uint32_t)));
}
