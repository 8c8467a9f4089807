/* Opens a file for libdw, with just the DWARF sections that map code to source. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"

#include <elfutils/libdw.h>

/* An open file, and what libdw borrows from it. A zeroed value is closed. */
struct dwarf_file {
    Dwarf *dwarf;
    Elf *elf;
    Elf_Scn *lines; /* .debug_line */
    int descriptor;
    bool has_locations;
    VECTOR(void *) inflated;       /* the contents of the sections that were compressed */
    struct dwarf_file *supplement; /* the file of shared DWARF that dwz made, or NULL */
};

/* Opens the image's file again, by its path. Leaves `dwarf` NULL if it has no DWARF that can be read. It needs
 * dwarf_file_close either way. */
void dwarf_file_open(const struct image *image, struct dwarf_file *file);
/* As dwarf_file_open, but with the lists that say where variables are, whatever they cost. */
void dwarf_file_open_with_locations(const struct image *image, struct dwarf_file *file);

/* As dwarf_file_open, for any ELF file, and without a supplement. */
void dwarf_file_open_path(const char *path, struct dwarf_file *file);
void dwarf_file_close(struct dwarf_file *file);

/* The contents of a section, inflated; NULL if the file has none of that name. */
Elf_Data *dwarf_file_section(const struct dwarf_file *file, const char *name);

/* Inflates the contents of a section with SHF_COMPRESSED into an empty buffer. Returns false if they are damaged. */
bool inflate_debug_section(struct span section, byte_buffer *bytes);

#define DROPPED_ADDRESSES (UINT64_C(1) << 62) /* far above any code */

/* Moves the lines of functions that the linker dropped to DROPPED_ADDRESSES, in the line table at `offset`. The linker
 * leaves them at address zero, and libdw sorts all of a unit's lines into one list, where they would mix with the lines
 * of code at low addresses. Call it before libdw reads that table. */
void dwarf_file_hide_dropped_lines(struct dwarf_file *file, uint64_t offset);
