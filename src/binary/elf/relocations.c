/* Reads the dynamic relocations of DT_RELA, DT_JMPREL and DT_RELR, and reduces each to a kind and a target. */
#include "binary/elf/relocations.h"

#include "base/numbers.h"
#include "binary/elf/symbols.h"

static struct relocation classify(const Elf64_Rela *entry, const struct symbol_table *symbols)
{
    Elf64_Sym symbol = symbol_table_entry(symbols, ELF64_R_SYM(entry->r_info));
    uint64_t addend = (uint64_t)entry->r_addend;
    uint64_t definition = symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value;
    uint32_t number = (uint32_t)ELF64_R_SYM(entry->r_info);
    switch (ELF64_R_TYPE(entry->r_info)) {
    case R_X86_64_RELATIVE:
        return (struct relocation){entry->r_offset, addend, RELOCATION_LOCAL};
    case R_X86_64_IRELATIVE:
        return (struct relocation){entry->r_offset, addend, RELOCATION_OTHER};
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT: /* The ABI ignores the addend here. Under -z mark-plt it is the stub's address. */
        return (struct relocation){entry->r_offset, definition, RELOCATION_IMPORT, number};
    case R_X86_64_64:
        return (struct relocation){entry->r_offset, definition ? definition + addend : 0, RELOCATION_OTHER, number};
    default:
        return (struct relocation){entry->r_offset, 0, RELOCATION_OTHER};
    }
}

static bool open_table(const struct image *image, int64_t address_tag, int64_t size_tag, struct cursor *table)
{
    uint64_t size = image_dynamic_value(image, size_tag);
    *table = cursor_over(image_bytes(image, image_dynamic_value(image, address_tag), size));
    return table->span.size == size;
}

static bool read_explicit(const struct image *image, int64_t address_tag, int64_t size_tag,
                          relocation_vector *relocations)
{
    struct cursor table;
    bool whole = open_table(image, address_tag, size_tag, &table);
    struct symbol_table symbols = image_dynamic_symbols(image);
    for (Elf64_Rela entry; cursor_read(&table, &entry, sizeof entry);)
        if (ELF64_R_TYPE(entry.r_info) != R_X86_64_NONE)
            vector_push(relocations, classify(&entry, &symbols));
    return whole;
}

static void add_packed(const struct image *image, uint64_t address, relocation_vector *relocations)
{
    struct cursor addend = image_cursor(image, address);
    vector_push(relocations, (struct relocation){address, cursor_u64(&addend), RELOCATION_LOCAL});
}

/* Reads DT_RELR. An even word is the address of a pointer to relocate. An odd word is a bitmap of the 63 words that
 * follow. */
static bool read_packed(const struct image *image, relocation_vector *relocations)
{
    struct cursor table;
    bool whole = open_table(image, DT_RELR, DT_RELRSZ, &table);
    for (uint64_t next = 0, word; cursor_read(&table, &word, sizeof word);) {
        if (!(word & 1)) {
            add_packed(image, word, relocations);
            next = word + 8;
            continue;
        }
        for (uint32_t bit = 1; bit < 64; bit++, next += 8)
            if (word >> bit & 1)
                add_packed(image, next, relocations);
    }
    return whole;
}

struct error *image_read_relocations(const struct image *image, relocation_vector *relocations)
{
    if (image_dynamic_value(image, DT_RELSZ))
        return error_create("uses REL relocations, which Graft does not read; link it without -z rel");
    if (!read_explicit(image, DT_RELA, DT_RELASZ, relocations) ||
        !read_explicit(image, DT_JMPREL, DT_PLTRELSZ, relocations) || !read_packed(image, relocations))
        return error_create("has relocations outside the file; get a sound copy");
    vector_sort_by_key(relocations);
    return NULL;
}

/* The end of what eu-elflint takes the table's relocations to write; see image_first_free_address. */
static uint64_t reach_of_table(const struct image *image, int64_t address_tag, int64_t size_tag)
{
    struct cursor table;
    open_table(image, address_tag, size_tag, &table);
    struct symbol_table symbols = image_dynamic_symbols(image);
    uint64_t reach = 0;
    for (Elf64_Rela entry; cursor_read(&table, &entry, sizeof entry);) {
        uint64_t size = symbol_table_entry(&symbols, ELF64_R_SYM(entry.r_info)).st_size;
        if (entry.r_offset < image->end && size < image->end - image->base)
            reach = max_u64(reach, entry.r_offset + size + 1);
    }
    return reach;
}

uint64_t image_first_free_address(const struct image *image)
{
    uint64_t reach = max_u64(reach_of_table(image, DT_RELA, DT_RELASZ), reach_of_table(image, DT_JMPREL, DT_PLTRELSZ));
    return align_up(max_u64(image->end, reach), PAGE_BYTES);
}

const struct relocation *relocation_at(const relocation_vector *relocations, uint64_t address)
{
    const struct relocation *relocation = vector_floor(relocations, address);
    return relocation && relocation->address == address ? relocation : NULL;
}

bool relocations_touch(const relocation_vector *relocations, uint64_t address, uint64_t size)
{
    const struct relocation *last = vector_floor(relocations, address + size - 1);
    return size && last && last->address + 8 > address;
}

const char *import_name(const struct image *image, const struct relocation *import)
{
    struct symbol_table symbols = image_dynamic_symbols(image);
    Elf64_Sym symbol = symbol_table_entry(&symbols, import->symbol);
    return symbol_table_name(&symbols, &symbol);
}
