/* Recognizes internal libraries by name. In a program that has them linked in statically, it finds their functions by
 * the names that the shared libraries export, and their private helpers by who calls them. */
#include "jobs/select/internal_libraries.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "binary/x86/decode.h"
#include "process/launch/loaded_files.h"

#include <string.h>
#include <xxhash.h>

/* The default list. A name with a version is also opened, so that its functions can be recognized in a static link. */
static const char *const default_names[] = {
    "libc.so.6",   "libm.so.6",      "libstdc++.so.6", "libgcc_s.so.1",  "ld-linux-x86-64.so.2",
    "libc++.so.1", "libc++abi.so.1", "libunwind",      "ld-musl-x86_64", "libmvec",
    "libpthread",  "libdl",          "librt",          "libutil",        "libresolv",
    "libanl",      "libnsl",         "libnss_files",   "libnss_dns",     "libnss_compat",
    "libatomic",   "libasan",        "libubsan",       "libtsan",        "liblsan",
    "libgraft",
};

/* Whether the two are the same up to ".so". */
static bool same_library(const char *name, const char *other)
{
    name = path_base_name(name);
    other = path_base_name(other);
    size_t length = strstr(name, ".so") ? (size_t)(strstr(name, ".so") - name) : strlen(name);
    return strncmp(name, other, length) == 0 && (!other[length] || strncmp(other + length, ".so", 3) == 0);
}

static bool is_default(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(default_names); i++)
        if (same_library(default_names[i], name))
            return true;
    return false;
}

bool library_name_has_matched(const struct internal_libraries *libraries, const char *name)
{
    vector_for_each (matched, &libraries->matched)
        if (*matched == name)
            return true;
    return is_default(name);
}

static bool is_listed(struct internal_libraries *libraries, const text_vector *names, const char *name)
{
    bool is_found = false;
    vector_for_each (listed, names) {
        is_found |= same_library(*listed, name);
        if (same_library(*listed, name) && !library_name_has_matched(libraries, *listed))
            vector_push(&libraries->matched, *listed);
    }
    return is_found;
}

static const char *library_name(const struct image *image)
{
    const char *name = image_dynamic_text(image, DT_SONAME);
    return name ? name : image->path;
}

static void add_library(struct internal_libraries *libraries, const struct image *user, const char *name)
{
    struct image image;
    vector_for_each (known, &libraries->images)
        if (same_library(library_name(known), name))
            return;
    if (!open_library(user, name, &image))
        return;
    is_listed(libraries, &libraries->appended, name);
    if (is_listed(libraries, &libraries->removed, name))
        vector_push(&libraries->removed_images, image);
    else
        vector_push(&libraries->images, image);
}

static void resolve(struct internal_libraries *libraries, const struct image *user)
{
    if (libraries->is_resolved)
        return;
    libraries->is_resolved = true;
    for (size_t i = 0; i < COUNT_OF(default_names); i++)
        if (strstr(default_names[i], ".so"))
            add_library(libraries, user, default_names[i]);
    libraries->default_count = libraries->images.count;
    vector_for_each (name, &libraries->appended)
        add_library(libraries, user, *name);
    for (size_t i = 0; libraries->takes_needed && i < libraries->images.count; i++) {
        struct image library = libraries->images.items[i];
        vector_for_each (entry, &library.dynamic)
            if (entry->d_tag == DT_NEEDED)
                add_library(libraries, &library, image_dynamic_string(&library, entry->d_un.d_val));
    }
}

void internal_libraries_deinit(struct internal_libraries *libraries)
{
    vector_for_each (image, &libraries->images)
        image_close(image);
    vector_for_each (image, &libraries->removed_images)
        image_close(image);
    vector_deinit(&libraries->images);
    vector_deinit(&libraries->removed_images);
    vector_deinit(&libraries->appended);
    vector_deinit(&libraries->removed);
    vector_deinit(&libraries->matched);
}

bool library_is_internal(struct internal_libraries *libraries, const struct image *image)
{
    const char *name = library_name(image);
    bool is_internal = is_listed(libraries, &libraries->appended, name) ||
                       is_listed(libraries, &libraries->appended, image->path) || is_default(name);
    resolve(libraries, image);
    vector_for_each (known, &libraries->images)
        is_internal |= same_library(library_name(known), name);
    return is_internal && !is_listed(libraries, &libraries->removed, name) &&
           !is_listed(libraries, &libraries->removed, image->path);
}

static uint64_t hash_name(const char *name)
{
    return XXH3_64bits(name, strcspn(name, "@")) >> 1;
}

/* Whose code a function of a program is. */
enum ownership {
    OWNED_BY_PROGRAM,
    OWNED_BY_LIBRARY,         /* an internal library defines it */
    OWNED_AS_HELPER,          /* a library's function uses it, or it lies between such functions */
    OWNED_BY_REMOVED_LIBRARY, /* a library that was removed from the list defines it */
};

static void hash_definitions(const struct image *library, bool only_reserved, enum ownership ownership,
                             struct map *names)
{
    struct symbol_table table = image_dynamic_symbols(library);
    for (size_t i = 1; i < symbol_table_count(&table); i++) {
        Elf64_Sym symbol = symbol_table_entry(&table, i);
        uint8_t type = ELF64_ST_TYPE(symbol.st_info);
        const char *name = symbol_table_name(&table, &symbol);
        if (symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC) &&
            (!only_reserved || name[0] == '_'))
            *map_at(names, hash_name(name)) = ownership;
    }
}

/* Follows calls and taken addresses from the pending functions, and changes each owner `from` that it meets to `to`. */
static void spread(const struct program *program, index_vector *pending, uint8_t *ownerships, enum ownership from,
                   enum ownership to)
{
    while (pending->count) {
        const struct function *user = &program->functions.items[pending->items[--pending->count]];
        struct instruction_walk walk;
        instruction_walk_init(program, user, &walk);
        for (struct x86_outline outline; next_instruction(&walk, &outline);) {
            uint64_t target = outline.target || program->is_position_independent ? outline.target : outline.constant;
            const struct function *used = target ? program_function_at(program, target) : NULL;
            size_t number = used ? (size_t)(used - program->functions.items) : 0;
            if (used && used->address == target && ownerships[number] == from) {
                ownerships[number] = (uint8_t)to;
                vector_push(pending, (uint32_t)number);
            }
        }
    }
}

/* Whether C reserves the name for the implementation. That excludes mangled C++ and Rust names, and the _GLOBAL_ names
 * that a compiler gives to a program's constructors. */
static bool is_reserved(const char *name)
{
    return name && name[0] == '_' && name[1] != 'Z' && name[1] != 'R' && strncmp(name, "_GLOBAL_", 8) != 0;
}

static bool may_be_private(const struct program *program, const struct function *function)
{
    const struct symbol *symbol = program_symbol_at(program, function->address);
    return symbol && (is_reserved(symbol->name) || (symbol->binding == STB_LOCAL && symbol->name[0] != '_'));
}

/* Finds helpers that are reached only through tables. A linker keeps a library's code together, so a private function
 * that lies between two of the library's belongs to it. */
static void find_enclosed(const struct program *program, index_vector *found, uint8_t *ownerships)
{
    bool is_enclosed = false;
    for (uint32_t i = 0, start = 0; i < program->functions.count; i++) {
        if (ownerships[i] != OWNED_BY_LIBRARY && ownerships[i] != OWNED_AS_HELPER) {
            is_enclosed &= ownerships[i] == OWNED_BY_PROGRAM && may_be_private(program, &program->functions.items[i]);
            continue;
        }
        for (; is_enclosed && start < i; start++) {
            ownerships[start] = OWNED_AS_HELPER;
            vector_push(found, start);
        }
        is_enclosed = true;
        start = i + 1;
    }
}

/* What the pending functions use is a helper, unless the program's own code uses it too. */
static void spread_helpers(const struct program *program, index_vector *pending, uint8_t *ownerships)
{
    spread(program, pending, ownerships, OWNED_BY_PROGRAM, OWNED_AS_HELPER);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const char *name = program->functions.items[i].name;
        ownerships[i] = name && strcmp(name, "main") == 0 ? OWNED_BY_PROGRAM : ownerships[i];
        if ((ownerships[i] == OWNED_BY_PROGRAM && !is_reserved(name)) || ownerships[i] == OWNED_BY_REMOVED_LIBRARY)
            vector_push(pending, i);
    }
    spread(program, pending, ownerships, OWNED_AS_HELPER, OWNED_BY_PROGRAM);
}

/* A static link also brings the library's private functions, which its exports do not name. */
static void find_helpers(const struct program *program, index_vector *defined, uint8_t *ownerships)
{
    spread_helpers(program, defined, ownerships);
    find_enclosed(program, defined, ownerships);
    spread_helpers(program, defined, ownerships);
}

/* A file that is not linked statically shares the C library, so its own `error` or `index` is only a namesake. */
static struct map ownerships_by_name(const struct internal_libraries *libraries, bool with_defaults,
                                     bool is_static_link)
{
    struct map names = {0};
    for (size_t i = with_defaults ? 0 : libraries->default_count; i < libraries->images.count; i++)
        hash_definitions(&libraries->images.items[i], !is_static_link && i < libraries->default_count, OWNED_BY_LIBRARY,
                         &names);
    vector_for_each (removed, &libraries->removed_images)
        hash_definitions(removed, false, OWNED_BY_REMOVED_LIBRARY, &names);
    return names;
}

bool *find_internal_functions(struct internal_libraries *libraries, const struct program *program,
                              const symbol_vector *symbols, bool with_defaults)
{
    index_vector defined = {0};
    uint8_t *ownerships = allocate(program->functions.count, sizeof *ownerships);
    bool is_static_link = is_static_program(program->image);
    resolve(libraries, program->image);
    struct map names = ownerships_by_name(libraries, with_defaults, is_static_link);
    vector_for_each (symbol, symbols) {
        const struct function *function = program_function_at(program, symbol->address);
        uint64_t ownership;
        bool is_static = symbol->binding == STB_LOCAL && !is_static_link && symbol->name[0] != '_';
        if (!function || function->address != symbol->address || is_static ||
            !map_find(&names, hash_name(symbol->name), &ownership))
            continue;
        ownerships[function - program->functions.items] = (uint8_t)ownership;
        if (ownership == OWNED_BY_LIBRARY)
            vector_push(&defined, (uint32_t)(function - program->functions.items));
    }
    bool *is_internal = defined.count ? allocate(program->functions.count, sizeof *is_internal) : NULL;
    if (is_internal && is_static_link)
        find_helpers(program, &defined, ownerships);
    for (size_t i = 0; is_internal && i < program->functions.count; i++)
        is_internal[i] = ownerships[i] == OWNED_BY_LIBRARY || ownerships[i] == OWNED_AS_HELPER;
    free(ownerships);
    vector_deinit(&defined);
    map_deinit(&names);
    return is_internal;
}
