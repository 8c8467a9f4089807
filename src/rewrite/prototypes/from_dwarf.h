/* Takes prototypes from a program's DWARF. */
#pragma once

#include "base/map.h"
#include "rewrite/prototypes/prototype.h"
#include "symbolize/dwarf_file.h"
#include "symbolize/source.h"

/* Only one thread at a time may use it. */
struct dwarf_prototypes {
    struct dwarf_file file;
    VECTOR(Dwarf_Die) functions;
    struct map by_entry; /* indexes into `functions`, plus one */
};

/* It stays empty if the sources have no DWARF. */
void dwarf_prototypes_open(const struct source_map *sources, struct dwarf_prototypes *prototypes);
void dwarf_prototypes_close(struct dwarf_prototypes *prototypes);

/* Returns false if DWARF does not describe the function that starts at `address`. `symbol` is its own, or NULL. */
bool find_dwarf_prototype(struct dwarf_prototypes *prototypes, uint64_t address, const struct symbol *symbol,
                          struct prototype *prototype);
