/* Finds the loader's list through the program's DT_DEBUG entry, as a debugger does, and searches the hash tables. */
#include "loaded.h"

#include "../system.h"

/* The public start of the loader's struct r_debug. */
struct loader_state {
    int32_t version;
    const struct loaded_file *first;
};

static uint64_t dynamic_value(const Elf64_Dyn *entry, int64_t tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader adds the bias to these entries, unless the dynamic section is read-only. */
static const void *dynamic_pointer(const struct loaded_file *file, int64_t tag)
{
    uint64_t value = dynamic_value(file->dynamic, tag);
    return (const void *)(value && value < file->bias ? value + file->bias : value);
}

static const Elf64_Dyn *dynamic_section(const Elf64_Phdr *headers, uint64_t count)
{
    uint64_t bias = 0;
    uint64_t dynamic = 0;
    bool knows_bias = false;
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        knows_bias |= header->p_type == PT_PHDR;
        bias = header->p_type == PT_PHDR ? (uint64_t)headers - header->p_vaddr : bias;
        dynamic = header->p_type == PT_DYNAMIC ? header->p_vaddr : dynamic;
    }
    return knows_bias && dynamic ? (const Elf64_Dyn *)(bias + dynamic) : NULL;
}

const struct loaded_file *first_loaded_file(void)
{
    Elf64_auxv_t entries[32] = {0};
    uint64_t headers = 0;
    uint64_t count = 0;
    system_read_file("/proc/self/auxv", (char *)entries, sizeof entries);
    for (const Elf64_auxv_t *entry = entries; entry < entries + sizeof entries / sizeof *entries; entry++) {
        headers = entry->a_type == AT_PHDR ? entry->a_un.a_val : headers;
        count = entry->a_type == AT_PHNUM ? entry->a_un.a_val : count;
    }
    const Elf64_Dyn *dynamic = headers ? dynamic_section((const Elf64_Phdr *)headers, count) : NULL;
    const struct loader_state *loader = dynamic ? (const void *)dynamic_value(dynamic, DT_DEBUG) : NULL;
    return loader ? loader->first : NULL;
}

static const Elf64_Sym *symbol_if_named(const struct loaded_file *file, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = (const Elf64_Sym *)dynamic_pointer(file, DT_SYMTAB) + index;
    const char *letter = (const char *)dynamic_pointer(file, DT_STRTAB) + symbol->st_name;
    while (*letter && *letter == *name) {
        letter++;
        name++;
    }
    return *letter == *name && symbol->st_shndx != SHN_UNDEF ? symbol : NULL;
}

/* The table is four counts, a Bloom filter, the buckets, and a hash for each symbol whose low bit ends a chain. */
static const Elf64_Sym *search_gnu_hash(const struct loaded_file *file, const uint32_t *table, const char *name)
{
    const uint32_t bucket_count = table[0];
    const uint32_t first_symbol = table[1];
    const uint32_t *buckets = table + 4 + 2 * (uint64_t)table[2];
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t other = buckets[bucket_count + index - first_symbol];
        const Elf64_Sym *symbol = (other | 1) == (hash | 1) ? symbol_if_named(file, index, name) : NULL;
        if (symbol || (other & 1))
            return symbol;
    }
    return NULL;
}

/* The table is two counts, the buckets, and for each symbol the next in its chain. */
static const Elf64_Sym *search_old_hash(const struct loaded_file *file, const uint32_t *table, const char *name)
{
    const uint32_t bucket_count = table[0];
    const uint32_t *buckets = table + 2;
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (uint8_t)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const Elf64_Sym *symbol = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !symbol;
         index = buckets[bucket_count + index])
        symbol = symbol_if_named(file, index, name);
    return symbol;
}

struct definition find_definition(const struct loaded_file *file, const char *name)
{
    for (; file; file = file->next) {
        const uint32_t *gnu_hash = file->dynamic ? dynamic_pointer(file, DT_GNU_HASH) : NULL;
        const uint32_t *old_hash = file->dynamic ? dynamic_pointer(file, DT_HASH) : NULL;
        const Elf64_Sym *symbol = gnu_hash   ? search_gnu_hash(file, gnu_hash, name)
                                  : old_hash ? search_old_hash(file, old_hash, name)
                                             : NULL;
        if (symbol)
            return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
                       ? (struct definition){0}
                       : (struct definition){file, (void *)(file->bias + symbol->st_value)};
    }
    return (struct definition){0};
}
