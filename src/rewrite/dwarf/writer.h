/* The steps of describe_copies. Private to this folder. */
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
    NEW_UNIT_VERSION = 4
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VECTOR(struct address_range) range_vector;

struct dwarf_writer {
    struct dwarf_index *index;
    byte_buffer sections[DEBUG_SECTIONS]; /* they start as the original's */
    range_vector patches;                 /* sorted */
    uint32_t abbreviations;               /* the offset of the new units' table */
};

/* A function, or an inlined call, in the copies. */
struct new_scope {
    struct indexed_unit *unit; /* the original's */
    uint32_t number;
    uint32_t parent; /* these three are NO_INDEX where there is none */
    uint32_t first_child;
    uint32_t next_sibling;
    struct source_frame call;
    range_vector ranges;
};

struct new_row {
    uint64_t address;
    uint64_t original;
    const char *file; /* NULL ends a sequence */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t scope;
    bool is_statement;
    bool ends_prologue;
};

/* The copies of one of the original's units. Zero it and set the first two. */
struct new_unit {
    struct dwarf_writer *writer;
    struct indexed_unit *original;
    VECTOR(struct new_scope) scopes;
    struct map scope_numbers; /* plus one; of the function at hand */
    VECTOR(struct new_row) rows;
    range_vector ranges;
    struct map file_numbers; /* by libdw's text */
    VECTOR(const char *) files;
};

void new_unit_add(struct new_unit *unit, const struct copied_function *function);
void new_unit_deinit(struct new_unit *unit);

/* In the unit's line table. */
uint32_t new_unit_file(struct new_unit *unit, const char *path);

void write_abbreviations(struct dwarf_writer *writer);

/* Its entries, and then its lines. */
void write_unit(struct new_unit *unit);
void write_lines(struct new_unit *unit);

/* Each appends a list of ranges, and returns its offset. The second is for a unit of DWARF 5. */
uint32_t write_ranges(struct dwarf_writer *writer, const range_vector *ranges);
uint32_t write_range_list(struct dwarf_writer *writer, const range_vector *ranges);

void put_set_address(byte_buffer *program, uint64_t address);

/* A breakpoint inside a patch would wreck its jump. So lines and inlined calls that start there start behind it. */
void keep_breakpoints_off_patches(struct dwarf_writer *writer);

/* Sets the 32-bit length that opens what was written from `start` on. */
static inline void close_length(byte_buffer *section, size_t start)
{
    buffer_set_u32(section, start, (uint32_t)(section->count - start - sizeof(uint32_t)));
}
