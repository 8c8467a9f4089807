/* Finds the symbol tables, with or without section headers, and merges them into one sorted list. */
#include "binary/elf/symbols.h"

#include "base/numbers.h"

#include <string.h>

enum {
    VERSION_HIDDEN = 0x8000,
    MAX_ALIASES = 32 /* how many names of one address are compared with each other */
};

static struct symbol_table table_of_section(const struct image *image, const struct section *section)
{
    if (!section || section->header.sh_link >= image->sections.count)
        return (struct symbol_table){0};
    return (struct symbol_table){image_section_bytes(image, section),
                                 image_section_bytes(image, &image->sections.items[section->header.sh_link])};
}

struct symbol_table image_static_symbols(const struct image *image)
{
    return table_of_section(image, image_section_of_type(image, SHT_SYMTAB));
}

/* Counts the dynamic symbols from DT_GNU_HASH. The last symbol ends the chain that starts at the highest index. */
static uint64_t count_from_gnu_hash(struct cursor hash)
{
    uint32_t bucket_count = cursor_u32(&hash);
    uint32_t first_hashed = cursor_u32(&hash);
    uint64_t filter_words = cursor_u32(&hash);
    cursor_take(&hash, 4 + filter_words * 8);
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !hash.failed; i++)
        last = max_u64(last, cursor_u32(&hash));
    if (last < first_hashed)
        return first_hashed;
    cursor_take(&hash, (last - first_hashed) * 4);
    while (!(cursor_u32(&hash) & 1) && !hash.failed)
        last++;
    return last + 1;
}

/* Without sections, only the hash tables tell how many dynamic symbols there are. */
static uint64_t count_dynamic_symbols(const struct image *image)
{
    uint64_t hash = image_dynamic_value(image, DT_HASH);
    uint64_t gnu_hash = image_dynamic_value(image, DT_GNU_HASH);
    if (!hash)
        return gnu_hash ? count_from_gnu_hash(image_cursor(image, gnu_hash)) : 0;
    struct cursor chain_count = image_cursor(image, hash + 4);
    return cursor_u32(&chain_count);
}

struct symbol_table image_dynamic_symbols(const struct image *image)
{
    const struct section *section = image_section_of_type(image, SHT_DYNSYM);
    if (section)
        return table_of_section(image, section);
    return (struct symbol_table){
        image_bytes(image, image_dynamic_value(image, DT_SYMTAB), count_dynamic_symbols(image) * sizeof(Elf64_Sym)),
        image_bytes(image, image_dynamic_value(image, DT_STRTAB), image_dynamic_value(image, DT_STRSZ))};
}

size_t symbol_table_count(const struct symbol_table *table)
{
    return table->entries.size / sizeof(Elf64_Sym);
}

Elf64_Sym symbol_table_entry(const struct symbol_table *table, size_t index)
{
    Elf64_Sym entry;
    struct cursor cursor = cursor_at(table->entries, table->entries.address + index * sizeof entry);
    cursor_read(&cursor, &entry, sizeof entry);
    return entry;
}

const char *symbol_table_name(const struct symbol_table *table, const Elf64_Sym *entry)
{
    struct cursor cursor = cursor_at(table->names, table->names.address + entry->st_name);
    return cursor_text(&cursor);
}

/* Whether the symbol is defined at a loaded address. A Rust library, for one, exports its metadata, which lies at
 * address zero in a section that is not loaded. */
static bool has_address(const struct image *image, const Elf64_Sym *entry)
{
    if (entry->st_shndx < image->sections.count)
        return image->sections.items[entry->st_shndx].header.sh_flags & SHF_ALLOC;
    return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS && entry->st_value;
}

static void add_symbols(const struct image *image, struct symbol_table table, bool is_dynamic, symbol_vector *symbols)
{
    uint64_t versions_address = is_dynamic ? image_dynamic_value(image, DT_VERSYM) : 0;
    struct cursor versions = versions_address ? image_cursor(image, versions_address + 2) : (struct cursor){0};
    for (size_t i = 1; i < symbol_table_count(&table); i++) {
        Elf64_Sym entry = symbol_table_entry(&table, i);
        bool is_hidden_version = cursor_u16(&versions) & VERSION_HIDDEN;
        uint8_t type = ELF64_ST_TYPE(entry.st_info);
        const char *name = symbol_table_name(&table, &entry);
        if (!has_address(image, &entry) || type == STT_TLS || type == STT_SECTION || !*name)
            continue;
        vector_push(symbols,
                    (struct symbol){entry.st_value, entry.st_size, name, type, (uint8_t)ELF64_ST_BIND(entry.st_info),
                                    ELF64_ST_VISIBILITY(entry.st_other), is_dynamic,
                                    is_hidden_version || (strchr(name, '@') && !strstr(name, "@@"))});
    }
}

bool symbol_is_function(const struct symbol *symbol)
{
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
}

/* Ranks the names for one address, and lower is better: functions first, then names that users would write, such as
 * `malloc` before `__libc_malloc`. */
static uint64_t name_rank(const struct symbol *symbol)
{
    return (symbol_is_function(symbol) ? 0 : 64) + (symbol->type == STT_GNU_IFUNC ? 32U : 0) +
           min_u64(strspn(symbol->name, "_"), 3) * 8 + (symbol->binding == STB_LOCAL ? 4U : 0) +
           (symbol->is_obsolete ? 2U : 0) + (symbol->binding == STB_WEAK);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    int order = compare_u64(name_rank(a), name_rank(b));
    order = order ? order : compare_u64(strcspn(a->name, "@"), strcspn(b->name, "@")); /* `free` before `cfree` */
    return order ? order : strcmp(a->name, b->name);
}

/* Whether `twin` is `name` in a profiling interface, which MPI and OpenSHMEM spell with a leading P. */
static bool is_profiling_twin(const char *twin, const char *name)
{
    return (*twin == 'P' || *twin == 'p') && strcmp(twin + 1, name) == 0;
}

/* Among the sorted names of one address, finds the best that has a profiling twin; else the first. Programs call
 * MPI_Send, though it is only a weak alias of PMPI_Send. */
static size_t find_public_name(const struct symbol *names, size_t count)
{
    for (size_t twin = 0; twin < count; twin++)
        for (size_t i = 0; i < count && names[twin].name[0] != '_'; i++)
            if (is_profiling_twin(names[twin].name, names[i].name))
                return i;
    return 0;
}

static void put_public_names_first(symbol_vector *symbols)
{
    for (size_t first = 0, end = 0; first < symbols->count; first = end) {
        struct symbol *names = &symbols->items[first];
        while (end < symbols->count && symbols->items[end].address == names->address)
            end++;
        size_t best = find_public_name(names, min_u64(end - first, MAX_ALIASES));
        const struct symbol public_name = names[best];
        memmove(names + 1, names, best * sizeof *names);
        names[0] = public_name;
    }
}

void image_read_symbols(const struct image *image, symbol_vector *symbols)
{
    add_symbols(image, image_dynamic_symbols(image), true, symbols);
    add_symbols(image, image_static_symbols(image), false, symbols);
    vector_sort(symbols, compare_symbols);
    put_public_names_first(symbols);
}
