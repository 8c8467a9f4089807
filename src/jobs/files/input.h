/* Opens the file that a command is to rewrite or inspect. */
#pragma once

#include "binary/elf/image.h"
#include "symbolize/source.h"

/* Opens an ELF file. `name` is a path, a name to look up on PATH, or a soname. */
struct error *open_named_file(const char *name, struct image *image);

/* Opens a file to be rewritten, finding it as open_named_file does. The image is a snapshot, which later changes to
 * the file do not affect. A file that no rewrite would leave working is refused.
 *
 * While `graft install` has an optimized file at that path, the image has the bytes of the saved original. Its `path`
 * is still that of the installed file. */
struct error *open_input(const char *name, struct image *image);

/* As open_input, for a file that a process has mapped. No saved original can stand in for that. */
struct error *open_running_input(const char *path, struct image *image);

/* Opens the input's symbols and DWARF, which are in the file itself or in a separate debug file. Returns `map`, or NULL
 * if there is no DWARF. The map needs source_map_close either way. */
struct source_map *open_sources(const struct image *input, struct source_map *map);
