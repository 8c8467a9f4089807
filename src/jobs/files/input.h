/* Opening the file to rewrite. */
#pragma once

#include "binary/elf/image.h"
#include "symbolize/source.h"

/* `name` is a path, or a name on PATH. */
struct error *open_named_file(const char *name, struct image *image);

/* As open_named_file, but takes a snapshot, and refuses a file that no rewrite would leave working. */
struct error *open_input(const char *name, struct image *image);

/* The input's names and DWARF, its own or in a separate file. Returns NULL if it has no DWARF; the map needs
 * source_map_close either way. */
struct source_map *open_sources(const struct image *input, struct source_map *map);
