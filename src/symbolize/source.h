/* A source map holds all that is known of one build's function names and source lines: its symbols, its DWARF, and for
 * a rewritten file the map back to the original. Only one thread at a time may use it. Symbols and the texts of frames
 * are valid until source_map_close. */
#pragma once

#include "binary/elf/origin.h"
#include "binary/elf/symbols.h"
#include "symbolize/index.h"
#include "symbolize/mini_debug.h"

struct source_map {
    struct image image; /* the file itself; zeroed if it is gone */
    struct image debug; /* its separate debug file; zeroed if there is none */
    struct mini_debug mini_debug;
    symbol_vector symbols;
    origin_range_vector origins; /* if Graft wrote the file */
    struct dwarf_index index;    /* made when first needed */
    bool has_index;
};

struct error *source_map_open(const char *path, struct source_map *map);

/* Opens the build `id`, which was once at `path`. The file there is used only if it still is that build, or a rewrite
 * of it. Otherwise only a debug file is looked for, by the ID, and the map may stay empty. */
void source_map_open_build(const char *path, const struct build_id *id, struct source_map *map);

/* Makes a map for an open image, which it takes over and will close. */
void source_map_init(struct image image, struct source_map *map);

void source_map_close(struct source_map *map);

/* The ID of the build whose debug information applies: the original's for a rewritten file, or else the file's own. */
struct build_id image_original_id(const struct image *image);

/* The best symbol for a function that starts at exactly this address, or NULL. */
const struct symbol *source_map_function_at(struct source_map *map, uint64_t address);

/* The start of the symbol whose size shows that it holds this address; failing that, the address itself. */
uint64_t source_map_function_start(const struct source_map *map, uint64_t address);

/* Appends the source frames of an address, the innermost first. There is always at least one, though it may be
 * empty. */
void source_map_find(struct source_map *map, uint64_t address, source_frame_vector *frames);

/* The image in which to look for DWARF: the debug file if there is one, or else the file itself. */
const struct image *source_map_dwarf_image(const struct source_map *map);

/* The DWARF index, which is built on first use. It is empty if the build has no DWARF. */
struct dwarf_index *source_map_index(struct source_map *map);

/* The C++ or Rust name behind a symbol; the symbol itself if it is not mangled. The caller frees it. */
char *demangled(const char *symbol);

/* As demangled, which keeps to the demangler's limit on recursion. Without that, a hostile name can overflow the
 * stack. */
char *demangled_within(const char *symbol, bool limits_recursion);
