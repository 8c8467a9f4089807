/* Combines DWARF, symbols and a rewritten file's address map into the source frames of an address. */
#include "symbolize/source.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "symbolize/debug_file.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

char *demangled(const char *symbol)
{
    return demangled_within(symbol, true);
}

char *demangled_within(const char *symbol, bool limits_recursion)
{
    if (symbol[0] != '_')
        return text_copy(symbol);
    const char *version = strchrnul(symbol, '@');
    char *mangled = text_format("%.*s", (int)(version - symbol), symbol);
    char *name =
        cplus_demangle(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO | (limits_recursion ? 0 : DMGL_NO_RECURSE_LIMIT));
    char *whole = text_format("%s%s", name ? name : mangled, version);
    free(name);
    free(mangled);
    return whole;
}

struct build_id image_original_id(const struct image *image)
{
    struct origin_header header;
    return image_find_origin(image, &header) ? header.original_id : image_build_id(image);
}

static void read_symbols(struct source_map *map)
{
    bool has_full_table = map->debug.path && image_static_symbols(&map->debug).entries.size;
    if (has_full_table || map->image.path)
        image_read_symbols(has_full_table ? &map->debug : &map->image, &map->symbols);
    if (!has_full_table && map->image.path)
        mini_debug_add_symbols(&map->image, &map->mini_debug, &map->symbols);
}

void source_map_init(struct image image, struct source_map *map)
{
    *map = (struct source_map){.image = image};
    struct origin_header header;
    struct build_id id = image_original_id(&image);
    if (image_is_rewritten(&image))
        error_destroy(image_read_origin(&image, &header, &map->origins)); /* the copies have symbols too */
    if (!image_has_dwarf(&image) && !debug_file_open(&id, &image, &map->debug) && image_is_rewritten(&image)) {
        id = image_build_id(&image); /* its own DWARF may have been split off */
        debug_file_open(&id, &image, &map->debug);
    }
    read_symbols(map);
}

struct error *source_map_open(const char *path, struct source_map *map)
{
    struct image image;
    *map = (struct source_map){0};
    TRY(image_open(path, &image));
    source_map_init(image, map);
    return NULL;
}

void source_map_open_build(const char *path, const struct build_id *id, struct source_map *map)
{
    struct image image;
    struct error *error = image_open(path, &image);
    if (!error) {
        struct build_id own = image_build_id(&image);
        struct build_id original = image_original_id(&image);
        if (build_ids_equal(id, &own) || build_ids_equal(id, &original)) {
            source_map_init(image, map);
            return;
        }
        image_close(&image);
    }
    error_destroy(error);
    *map = (struct source_map){0};
    debug_file_open(id, NULL, &map->debug);
    read_symbols(map);
}

void source_map_close(struct source_map *map)
{
    dwarf_index_deinit(&map->index);
    vector_deinit(&map->symbols);
    vector_deinit(&map->origins);
    mini_debug_close(&map->mini_debug);
    image_close(&map->debug);
    image_close(&map->image);
}

const struct image *source_map_dwarf_image(const struct source_map *map)
{
    return map->debug.path ? &map->debug : &map->image;
}

struct dwarf_index *source_map_index(struct source_map *map)
{
    const struct image *image = source_map_dwarf_image(map);
    if (!map->has_index && image->path && image_has_dwarf(image)) {
        dwarf_index_init(image, &map->index);
        dwarf_package_open(&map->image, &map->index.file, &map->index.package);
        dwarf_package_open(&map->debug, &map->index.file, &map->index.package);
    }
    map->has_index = true;
    return &map->index;
}

/* Whether a section of code ends after `start`, and no later than at `address`. */
static bool section_ends_between(const struct image *image, uint64_t start, uint64_t address)
{
    vector_for_each (section, &image->sections) {
        const Elf64_Shdr *header = &section->header;
        if ((header->sh_flags & SHF_EXECINSTR) && in_range(start, header->sh_addr, header->sh_size))
            return !in_range(address, header->sh_addr, header->sh_size);
    }
    return false;
}

/* The symbol that covers `address`, or NULL. A symbol of code with no size, as assembly leaves them, reaches to the
 * next symbol or the end of its section, unless it is exported. */
static const struct symbol *symbol_holding(const struct source_map *map, uint64_t address)
{
    const struct symbol *nearest = vector_floor(&map->symbols, address);
    const struct image *image = map->image.path ? &map->image : &map->debug;
    if (!nearest)
        return NULL;
    const struct symbol *best = &map->symbols.items[vector_lower_bound(&map->symbols, nearest->address)];
    for (const struct symbol *symbol = best; symbol <= nearest; symbol++)
        if (in_range(address, symbol->address, symbol->size))
            return symbol;
    const Elf64_Phdr *segment = image_segment_at(image, address);
    bool is_code = segment && (segment->p_flags & PF_X) && segment == image_segment_at(image, best->address);
    bool is_open_ended = is_code && !best->size && !best->is_exported;
    return is_open_ended && !section_ends_between(image, best->address, address) ? best : NULL;
}

const struct symbol *source_map_function_at(struct source_map *map, uint64_t address)
{
    const struct symbol *symbol = symbol_holding(map, address);
    return symbol && symbol->address == address ? symbol : NULL;
}

uint64_t source_map_function_start(const struct source_map *map, uint64_t address)
{
    const struct symbol *symbol = symbol_holding(map, address);
    return symbol && symbol->size ? symbol->address : address;
}

/* Whether the code at the address `original` belongs to the function `name`, as far as is known. If it does not, Graft
 * has inlined it into that function. */
static bool is_in_function(struct source_map *map, uint64_t original, const char *name)
{
    source_frame_vector frames = {0};
    dwarf_index_find(source_map_index(map), original, &frames);
    const char *own = frames.count ? vector_last(&frames)->function : NULL;
    vector_deinit(&frames);
    return !own || !name || strcmp(own, name) == 0;
}

void source_map_find(struct source_map *map, uint64_t address, source_frame_vector *frames)
{
    uint64_t original = origin_of(&map->origins, address);
    size_t before = frames->count;
    dwarf_index_find(source_map_index(map), address, frames);
    if (frames->count == before && original)
        dwarf_index_find(source_map_index(map), original, frames);
    if (frames->count == before)
        vector_push(frames, (struct source_frame){.scope = NO_INDEX});
    struct source_frame *outermost = vector_last(frames);
    if (outermost->has_final_name || (original && !is_in_function(map, original, outermost->function)))
        return;
    const struct symbol *symbol = symbol_holding(map, original ? original : address);
    if (!symbol && !outermost->function && original)
        symbol = symbol_holding(map, address);
    /* DWARF leaves out the mangled name of a function that is local to its file. */
    if (symbol && (!outermost->function || strncmp(symbol->name, "_Z", 2) == 0))
        outermost->function = symbol->name;
}
