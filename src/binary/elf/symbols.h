/* Reads an image's symbols, from .symtab and .dynsym. Tables and names are borrowed from the image. */
#pragma once

#include "binary/elf/image.h"

/* The raw bytes of a table of Elf64_Sym, and of its string table. */
struct symbol_table {
    struct span entries;
    struct span names;
};

struct symbol {
    uint64_t address;
    uint64_t size;
    const char *name;
    uint8_t type;
    uint8_t binding;
    uint8_t visibility;
    bool is_exported; /* it comes from the dynamic table */
    bool is_obsolete; /* it has an old version, which new programs cannot link to */
};

typedef VECTOR(struct symbol) symbol_vector;

/* Either is empty when the file has no such table. */
struct symbol_table image_static_symbols(const struct image *image);
struct symbol_table image_dynamic_symbols(const struct image *image);

size_t symbol_table_count(const struct symbol_table *table);

/* The entry at `index`; all zeros if there is none. */
Elf64_Sym symbol_table_entry(const struct symbol_table *table, size_t index);
const char *symbol_table_name(const struct symbol_table *table, const Elf64_Sym *entry);

/* Appends every named symbol that has an address, from both tables, and sorts by address. At one address, the best name
 * for a function comes first. */
void image_read_symbols(const struct image *image, symbol_vector *symbols);

bool symbol_is_function(const struct symbol *symbol);
