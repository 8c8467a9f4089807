/* Opens a file's libraries breadth first, and looks its imports up in their dynamic symbols. */
#include "jobs/record/providers.h"

#include "base/memory.h"
#include "process/launch/loaded_files.h"

#include <string.h>
#include <xxhash.h>

static void add_library(struct providers *providers, struct image *library)
{
    char *path = realpath(library->path, NULL);
    bool is_new = path;
    vector_for_each (known, &providers->real_paths)
        is_new = is_new && strcmp(*known, path) != 0;
    if (is_new) {
        vector_push(&providers->libraries, *library);
        vector_push(&providers->real_paths, path);
    } else {
        image_close(library);
        free(path);
    }
}

/* `user` is a copy, since it may be one of the libraries, whose vector grows. */
static void add_needed(struct providers *providers, struct image user)
{
    struct image library;
    vector_for_each (entry, &user.dynamic)
        if (entry->d_tag == DT_NEEDED && open_library(&user, image_dynamic_string(&user, entry->d_un.d_val), &library))
            add_library(providers, &library);
}

void providers_open(const struct image *image, struct providers *providers)
{
    *providers = (struct providers){0};
    add_needed(providers, *image);
    for (size_t i = 0; i < providers->libraries.count; i++)
        add_needed(providers, providers->libraries.items[i]);
}

void providers_close(struct providers *providers)
{
    vector_for_each (library, &providers->libraries)
        image_close(library);
    vector_deinit(&providers->libraries);
    texts_deinit(&providers->real_paths);
}

static uint64_t name_key(const char *name)
{
    return XXH3_64bits(name, strlen(name)) >> 1;
}

/* Defines those imports that the library has and no earlier one had. Returns whether there were any. */
static bool define_from(const struct image *library, const traced_import_vector *imports, struct import_list *list)
{
    struct symbol_table symbols = image_dynamic_symbols(library);
    struct map addresses = {0};
    bool defines_any = false;
    for (size_t i = 1; i < symbol_table_count(&symbols); i++) {
        Elf64_Sym symbol = symbol_table_entry(&symbols, i);
        if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)
            *map_at(&addresses, name_key(symbol_table_name(&symbols, &symbol))) = symbol.st_value;
    }
    for (size_t i = 0; i < imports->count; i++) {
        struct import_definition *definition = &list->definitions.items[i];
        if (definition->provider == NO_INDEX &&
            map_find(&addresses, name_key(imports->items[i].function.name), &definition->address)) {
            definition->provider = (uint32_t)list->providers.count;
            defines_any = true;
        }
    }
    map_deinit(&addresses);
    return defines_any;
}

void providers_define(const struct providers *providers, const traced_import_vector *imports, struct import_list *list)
{
    for (size_t i = 0; i < imports->count; i++)
        vector_push(&list->definitions, (struct import_definition){.provider = NO_INDEX});
    for (size_t i = 0; i < providers->libraries.count; i++) {
        const struct image *library = &providers->libraries.items[i];
        if (define_from(library, imports, list))
            vector_push(&list->providers, (struct provider){providers->real_paths.items[i], image_build_id(library)});
    }
}
