/* Finds the file that holds a build's debug information. */
#pragma once

#include "binary/elf/notes.h"

#include <libelf.h>

/* Opens the separate debug file of the build `id`. It looks by build ID in the folders of GRAFT_DEBUG_PATH and in
 * /usr/lib/debug; then follows the debuglink of `owner`, the stripped file, which may be NULL; then asks debuginfod.
 * Returns false, with `debug` zeroed, if there is none. */
bool debug_file_open(const struct build_id *id, const struct image *owner, struct image *debug);

/* Finds the supplement that `debug` names: the file to which dwz has moved DWARF that several files share. Returns its
 * path, which the caller frees, or NULL. */
char *debug_file_supplement(const struct image *debug);

bool image_has_dwarf(const struct image *image);

/* The name of a section that libelf has opened; "" if it cannot be read. */
const char *section_name(Elf *elf, Elf_Scn *section);
