/* Finds the file that holds a build's debug information. */
#pragma once

#include "binary/elf/notes.h"

#include <libelf.h>

/* Tries /usr/lib/debug and the folders in GRAFT_DEBUG_PATH by build ID, then the debuglink of `owner`, which may be
 * NULL, then debuginfod. Returns false, with `debug` zeroed, if there is none. */
bool debug_file_open(const struct build_id *id, const struct image *owner, struct image *debug);

/* The file that dwz has moved shared entries to, which `debug` names; or NULL. The caller frees the path. */
char *debug_file_supplement(const struct image *debug);

bool image_has_dwarf(const struct image *image);

/* "" if it cannot be read. */
const char *section_name(Elf *elf, Elf_Scn *section);
