/* All that is known of one build's names and source lines. For one thread. */
#pragma once

#include "binary/elf/origin.h"
#include "binary/elf/symbols.h"
#include "symbolize/index.h"

struct source_map {
    struct image image; /* either may be absent, and then is zeroed */
    struct image debug;
    symbol_vector symbols;
    origin_range_vector origins; /* if Graft wrote the file */
    struct dwarf_index index;    /* made when first needed */
    bool has_index;
};

struct error *source_map_open(const char *path, struct source_map *map);

/* For a build that was at `path` once. Uses that file only if it still is the build, or a rewrite of it; and debug
 * information found by the ID in any case. */
void source_map_open_build(const char *path, const struct build_id *id, struct source_map *map);

/* Takes over an open image. */
void source_map_init(struct image image, struct source_map *map);

void source_map_close(struct source_map *map);

/* The build whose debug information applies: for Graft's output, the original. */
struct build_id image_original_id(const struct image *image);

/* The best symbol for a function that starts at exactly this address, or NULL. */
const struct symbol *source_map_function_at(struct source_map *map, uint64_t address);

/* Appends at least one frame, the innermost first. */
void source_map_find(struct source_map *map, uint64_t address, source_frame_vector *frames);

/* The file that has the DWARF, if either does. */
const struct image *source_map_holder(const struct source_map *map);
/* Empty if the build has no DWARF. */
struct dwarf_index *source_map_index(struct source_map *map);

/* The C++ or Rust name behind a symbol; the symbol itself if it is not mangled. The caller frees it. */
char *demangled(const char *symbol);
