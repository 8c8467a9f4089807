/* A file opened for libdw, with just the sections that locate code. */
#pragma once

#include "base/vector.h"
#include "elf/image.h"

#include <elfutils/libdw.h>

/* A zeroed value is closed. */
struct dwarf_file {
    Dwarf *dwarf;
    Elf *elf;
    int descriptor;
    VECTOR(void *) inflated;
    struct dwarf_file *supplement;
};

/* Leaves `dwarf` NULL if the image's file has none that can be read. Needs dwarf_file_close either way. */
void dwarf_file_open(const struct image *image, struct dwarf_file *file);
void dwarf_file_close(struct dwarf_file *file);
