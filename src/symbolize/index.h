/* A sorted index over DWARF: units by address, and within each unit, once it is first asked for, its functions and
 * inlined calls. libdw's own scope look-up takes a millisecond, and loses inline frames in LTO builds. */
#pragma once

#include "base/map.h"
#include "symbolize/dwarf_file.h"

/* A function, or a place where one was inlined. Texts are borrowed from the index, and NULL if unknown. */
struct source_frame {
    const char *function; /* mangled, where it has such a name */
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t scope;      /* with the unit, tells one inlined call from another */
    bool has_final_name; /* no symbol can name it better */
};

typedef VECTOR(struct source_frame) source_frame_vector;

struct indexed_range {
    uint64_t start;
    uint64_t end;
    uint32_t owner;
};

typedef VECTOR(struct indexed_range) indexed_range_vector;

struct indexed_scope {
    Dwarf_Off entry;
    const char *name; /* filled in when first needed */
    uint32_t parent;  /* what it was inlined into, or NO_INDEX */
    bool has_final_name;
};

struct indexed_unit {
    Dwarf_Die entry; /* has the lines */
    Dwarf_Die body;  /* has the scopes; another entry with split DWARF */
    VECTOR(struct indexed_scope) scopes;
    indexed_range_vector innermost; /* sorted and disjoint */
    bool is_read;
};

/* A zeroed index is empty. */
struct dwarf_index {
    struct dwarf_file file;
    VECTOR(struct indexed_unit) units;
    indexed_range_vector ranges; /* of the units */
    bool has_damage;             /* some unit, or a part of one that was asked for, could not be read */
    struct map paths;            /* made absolute, by libdw's text */
};

void dwarf_index_init(const struct image *image, struct dwarf_index *index);
void dwarf_index_deinit(struct dwarf_index *index);

/* Appends the frames at the address, the innermost first; none if no unit covers it. */
void dwarf_index_find(struct dwarf_index *index, uint64_t address, source_frame_vector *frames);

/* Fills in the file, the line and the column, if the address has them. */
void dwarf_index_find_line(struct dwarf_index *index, uint64_t address, struct source_frame *frame);

/* With its scopes read; or NULL. */
struct indexed_unit *dwarf_index_unit_at(struct dwarf_index *index, uint64_t address);

/* The innermost, or NO_INDEX. */
uint32_t indexed_scope_at(const struct indexed_unit *unit, uint64_t address);
Dwarf_Die indexed_scope_entry(const struct indexed_unit *unit, uint32_t scope);

/* Of a scope that was inlined. */
struct source_frame dwarf_index_call_site(struct dwarf_index *index, struct indexed_unit *unit, uint32_t scope);

/* Makes one of libdw's paths absolute. NULL passes through. */
const char *dwarf_index_path(struct dwarf_index *index, struct indexed_unit *unit, const char *path);

/* Both look in what the entry is an instance or a definition of, too. NULL if there is none. */
const char *dwarf_text_of(const Dwarf_Die *start, uint32_t name);
const char *dwarf_linkage_name(const Dwarf_Die *entry);

size_t count_rows_below(Dwarf_Lines *lines, size_t count, uint64_t address);

/* The lowest address above this one at which the answer may be another; UINT64_MAX if there is none. */
uint64_t dwarf_index_next_change(struct dwarf_index *index, uint64_t address);

struct source_line {
    uint64_t address;
    const char *file; /* NULL where the lines end */
    uint32_t line;
};

typedef VECTOR(struct source_line) source_line_vector;

/* Every row of the line tables, sorted by address. Of several at one address, the last holds. */
void dwarf_index_list_lines(struct dwarf_index *index, source_line_vector *lines);
