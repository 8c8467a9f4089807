/* A DWARF package, FILE.dwp, joins the .dwo files of a program that was compiled with -gsplit-dwarf. The program itself
 * has only a *skeleton* of each unit, with an ID by which the package's index gives that unit's slice of each section.
 *
 * libdw 0.188 reads .dwo files, but no packages. So this turns one unit at a time back into a .dwo file, in memory, and
 * has libdw open that in the place of the one that the skeleton names. */
#pragma once

#include "base/map.h"
#include "symbolize/dwarf_file.h"

/* A zeroed package is closed, and has no units. */
struct dwarf_package {
    struct dwarf_file file;
    struct map rows;     /* by a unit's ID: its row in the index */
    struct span columns; /* the index's list of sections; then come its table of offsets and its table of sizes */
    struct span offsets;
    struct span sizes;
    bool is_standard;    /* DWARF 5's form, not GNU's earlier one */
    Elf_Data *dwo_names; /* the skeletons' .debug_str */
    int dwo;             /* the file in memory; valid if `dwo_size` is not zero */
    uint64_t dwo_size;
};

/* Opens the package beside `image`, which may be zeroed, unless one is open already. `skeletons` must outlive it. */
void dwarf_package_open(const struct image *image, struct dwarf_file *skeletons, struct dwarf_package *package);
void dwarf_package_close(struct dwarf_package *package);

/* If the package has the skeleton's unit, links the two, so that dwarf_cu_info gives that unit. This must come before
 * libdw first looks for it. */
void dwarf_package_link(struct dwarf_package *package, Dwarf_Die *skeleton);
