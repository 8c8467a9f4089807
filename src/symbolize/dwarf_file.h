/* A file opened for libdw, with just the sections that locate code. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"

#include <elfutils/libdw.h>

/* A zeroed value is closed. */
struct dwarf_file {
    Dwarf *dwarf;
    Elf *elf;
    Elf_Scn *lines;
    int descriptor;
    VECTOR(void *) inflated;
    struct dwarf_file *supplement;
};

/* Leaves `dwarf` NULL if the image's file has none that can be read. Needs dwarf_file_close either way. */
void dwarf_file_open(const struct image *image, struct dwarf_file *file);
void dwarf_file_close(struct dwarf_file *file);

/* Of a section with SHF_COMPRESSED, into an empty buffer. */
bool inflate_debug_section(struct span section, byte_buffer *bytes);

#define DROPPED_ADDRESSES (UINT64_C(1) << 62) /* far above any code */

/* The linker leaves the lines of a function that it dropped at address zero. libdw sorts all of a unit's lines into one
 * list, where those would mix with the lines of low code. This moves them away, in the table at `offset`. */
void dwarf_file_hide_dropped_lines(struct dwarf_file *file, uint64_t offset);
