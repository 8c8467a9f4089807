/* Opening the file to rewrite, and writing the result. */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"
#include "jobs/listener.h"
#include "symbolize/source.h"

/* `name` is a path, or a name on PATH. */
struct error *open_named_file(const char *name, struct image *image);

/* As open_named_file, but refuses a file that no rewrite would leave working. */
struct error *open_input(const char *name, struct image *image);

/* The input's names and DWARF, its own or in a separate file. Returns NULL if it has no DWARF; the map needs
 * source_map_close either way. */
struct source_map *open_sources(const struct image *input, struct source_map *map);

/* Fails early if `path` cannot be written, or is the input itself. */
struct error *check_output(const struct image *input, const char *path);

/* Gives the output the input's mode, and warns if its place may matter. */
struct error *write_output(const struct image *input, const char *path, const byte_buffer *contents,
                           const struct listener *listener);

/* Fails if an export would overwrite this recorded file. */
struct error *check_not_recorded(const char *module, const char *output);
