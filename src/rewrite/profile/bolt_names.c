/* Makes every name that BOLT would accept for each symbol, and indexes the names by hash and by address. */
#include "rewrite/profile/bolt_names.h"

#include "base/memory.h"
#include "binary/elf/symbols.h"
#include "symbolize/debug_file.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

struct symbol_in_file {
    uint64_t address;
    Elf64_Sym entry;
    const char *name;
    const char *file; /* from the last STT_FILE symbol before it; "" if there is none */
};

static uint64_t hash_of(const char *name)
{
    return XXH3_64bits(name, strlen(name)) >> 1;
}

/* Takes ownership of `name`. */
static void add_name(struct bolt_names *names, const struct symbol_in_file *symbol, char *name)
{
    uint8_t type = ELF64_ST_TYPE(symbol->entry.st_info);
    uint64_t *at_address =
        type == STT_FUNC || type == STT_GNU_IFUNC ? map_at(&names->by_address, symbol->address) : NULL;
    vector_push(&names->names, (struct bolt_name){symbol->address, symbol->entry.st_size, name});
    *map_at(&names->by_hash, hash_of(name)) = names->names.count;
    if (at_address && !*at_address)
        *at_address = names->names.count;
}

/* `namesakes` counts the local symbols seen so far, by the hash of the name that they share. */
static void add_symbol(struct bolt_names *names, struct map *namesakes, const struct symbol_in_file *symbol)
{
    if (ELF64_ST_BIND(symbol->entry.st_info) != STB_LOCAL) {
        add_name(names, symbol, text_copy(symbol->name));
        return;
    }
    add_name(names, symbol, text_format("%s/%" PRIu64, symbol->name, ++*map_at(namesakes, hash_of(symbol->name))));
    if (!*symbol->file || ELF64_ST_TYPE(symbol->entry.st_info) != STT_FUNC)
        return;
    char *stem = text_format("%s/%s", symbol->name, symbol->file);
    add_name(names, symbol, text_format("%s/%" PRIu64, stem, ++*map_at(namesakes, hash_of(stem))));
    free(stem);
}

static void add_table(struct bolt_names *names, struct symbol_table table)
{
    VECTOR(struct symbol_in_file) symbols = {0};
    struct map namesakes = {0};
    const char *file = "";
    for (size_t i = 1; i < symbol_table_count(&table); i++) {
        Elf64_Sym entry = symbol_table_entry(&table, i);
        const char *name = symbol_table_name(&table, &entry);
        if (ELF64_ST_TYPE(entry.st_info) == STT_FILE)
            file = name;
        else if (*name && entry.st_shndx != SHN_UNDEF && entry.st_value && entry.st_value <= INT64_MAX)
            vector_push(&symbols, (struct symbol_in_file){entry.st_value, entry, name, file});
    }
    vector_sort_by_key(&symbols);
    vector_for_each (symbol, &symbols)
        add_symbol(names, &namesakes, symbol);
    map_deinit(&namesakes);
    vector_deinit(&symbols);
}

void bolt_names_init(const struct image *image, struct bolt_names *names)
{
    struct image debug = {0};
    struct build_id id = image_build_id(image);
    struct symbol_table table = image_static_symbols(image);
    *names = (struct bolt_names){0};
    if (!table.entries.size && debug_file_open(&id, image, &debug))
        table = image_static_symbols(&debug);
    add_table(names, table.entries.size ? table : image_dynamic_symbols(image));
    image_close(&debug);
}

void bolt_names_deinit(struct bolt_names *names)
{
    vector_for_each (name, &names->names)
        free(name->name);
    vector_deinit(&names->names);
    map_deinit(&names->by_hash);
    map_deinit(&names->by_address);
}

static const struct bolt_name *find_exactly(const struct bolt_names *names, const char *name)
{
    uint64_t number;
    return map_find(&names->by_hash, hash_of(name), &number) ? &names->names.items[number - 1] : NULL;
}

static const struct bolt_name *find_numbered(const struct bolt_names *names, const char *stem, uint32_t number)
{
    char *name = text_format("%s/%" PRIu32, stem, number);
    const struct bolt_name *found = find_exactly(names, name);
    free(name);
    return found;
}

const struct bolt_name *bolt_name_find(const struct bolt_names *names, const char *name)
{
    const struct bolt_name *found = find_exactly(names, name);
    return found || find_numbered(names, name, 2) ? found : find_numbered(names, name, 1);
}

const struct bolt_name *bolt_name_at(const struct bolt_names *names, uint64_t address)
{
    uint64_t number;
    return map_find(&names->by_address, address, &number) ? &names->names.items[number - 1] : NULL;
}
