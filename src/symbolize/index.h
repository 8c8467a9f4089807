/* A sorted index over DWARF, which maps an address to its function, inlined calls and source line. libdw's own scope
 * look-up takes a millisecond, and loses inline frames in LTO builds.
 *
 * The index lists the compilation units by address. A unit's scopes, which are its functions and inlined calls, are
 * read when it is first asked for. So look-ups change the index, and only one thread at a time may use it. */
#pragma once

#include "base/map.h"
#include "symbolize/dwarf_package.h"

/* A position in the source, within a function or an inlined call of one. Texts are borrowed from the index, and are
 * NULL if unknown. */
struct source_frame {
    const char *function; /* mangled, where it has such a name */
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
    uint32_t scope;      /* an index into the unit's scopes, or NO_INDEX */
    bool has_final_name; /* `function` needs no help from the symbol table */
};

typedef VECTOR(struct source_frame) source_frame_vector;

struct indexed_range {
    uint64_t start;
    uint64_t end;
    uint32_t owner; /* the index of a unit or of a scope */
};

typedef VECTOR(struct indexed_range) indexed_range_vector;

/* A function that has code, or one inlined call. */
struct indexed_scope {
    Dwarf_Off entry;
    const char *name; /* filled in when first needed */
    uint32_t parent;  /* the scope that it was inlined into, or NO_INDEX */
    bool has_final_name;
};

struct indexed_unit {
    Dwarf_Die entry; /* the unit's DIE, which has the line table */
    Dwarf_Die body;  /* the DIE that has the scopes; differs from `entry` with split DWARF */
    VECTOR(struct indexed_scope) scopes;
    indexed_range_vector innermost; /* the innermost scope at each address; sorted and disjoint */
    bool is_read;                   /* `body`, `scopes` and `innermost` are filled in */
};

/* A zeroed index is empty. */
struct dwarf_index {
    struct dwarf_file file;
    struct dwarf_package package; /* for the owner to open */
    VECTOR(struct indexed_unit) units;
    indexed_range_vector ranges; /* of the units */
    bool has_damage;             /* some unit, or a part of one that was asked for, could not be read */
    struct map paths;            /* absolute paths, by the address of libdw's relative one */
};

void dwarf_index_init(const struct image *image, struct dwarf_index *index);
void dwarf_index_deinit(struct dwarf_index *index);

/* Appends the frames at the address, the innermost first; none if no unit covers it. */
void dwarf_index_find(struct dwarf_index *index, uint64_t address, source_frame_vector *frames);

/* Fills in the file, the line and the column, if the address has them. */
void dwarf_index_find_line(struct dwarf_index *index, uint64_t address, struct source_frame *frame);

/* The unit that covers `address`, with its scopes read; or NULL. */
struct indexed_unit *dwarf_index_unit_at(struct dwarf_index *index, uint64_t address);

/* The innermost scope at `address`, or NO_INDEX. */
uint32_t indexed_scope_at(const struct indexed_unit *unit, uint64_t address);

/* The DIE of a scope. */
Dwarf_Die indexed_scope_entry(const struct indexed_unit *unit, uint32_t scope);

/* The file, line and column of the call that an inlined scope stands for. */
struct source_frame dwarf_index_call_site(struct dwarf_index *index, struct indexed_unit *unit, uint32_t scope);

/* Makes one of libdw's paths absolute, with the unit's compilation folder. The index owns the result. NULL passes
 * through. */
const char *dwarf_index_path(struct dwarf_index *index, struct indexed_unit *unit, const char *path);

/* The string attribute `name` of a DIE, or of the DIE that it is an instance or a definition of; or NULL. */
const char *dwarf_text_of(const Dwarf_Die *start, uint32_t name);

/* The mangled name of a DIE, found as by dwarf_text_of; or NULL. */
const char *dwarf_linkage_name(const Dwarf_Die *entry);

/* How many of the `count` rows of a line table have an address below `address`. */
size_t count_rows_below(Dwarf_Lines *lines, size_t count, uint64_t address);

/* The lowest address above this one at which dwarf_index_find may give other frames; UINT64_MAX if there is none. */
uint64_t dwarf_index_next_change(struct dwarf_index *index, uint64_t address);

struct source_line {
    uint64_t address;
    const char *file; /* NULL at the end of a sequence of lines */
    uint32_t line;
};

typedef VECTOR(struct source_line) source_line_vector;

/* Every row of the line tables, sorted by address. Of several at one address, the last holds. */
void dwarf_index_list_lines(struct dwarf_index *index, source_line_vector *lines);
