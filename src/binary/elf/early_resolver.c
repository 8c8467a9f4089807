/* Finds the places that an early resolver needs, and rewrites them in place. */
#include "binary/elf/early_resolver.h"

#include "base/numbers.h"
#include "binary/elf/symbols.h"

#include <string.h>

#define SPARE_SYMBOL "_ITM_deregisterTMCloneTable"

enum {
    WORDS_IN_BITMAP = 64,
    MAX_GAP = 16 << 20, /* between two packed relocations, since the bitmaps cover it too */
};

/* Pointers into the image's bytes, which need not be aligned. */
struct places {
    const uint8_t *first_relocation;
    const uint8_t *spare_relocation; /* the only one that uses the spare symbol */
    const uint8_t *spare_symbol;
    uint32_t spare_index;
};

static uint32_t find_spare_symbol(const struct symbol_table *symbols)
{
    for (uint32_t i = 1; i < symbol_table_count(symbols); i++) {
        Elf64_Sym symbol = symbol_table_entry(symbols, i);
        if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_WEAK &&
            strcmp(symbol_table_name(symbols, &symbol), SPARE_SYMBOL) == 0)
            return i;
    }
    return 0;
}

/* Counts the table's relocations against the spare symbol, and notes where the last one is. */
static size_t count_uses(const struct image *image, int64_t table_tag, int64_t size_tag, struct places *places)
{
    struct span table = image_bytes(image, image_dynamic_value(image, table_tag), image_dynamic_value(image, size_tag));
    struct cursor cursor = cursor_over(table);
    size_t uses = 0;
    for (Elf64_Rela entry; cursor_remaining(&cursor) && cursor_read(&cursor, &entry, sizeof entry);) {
        const uint8_t *bytes = table.bytes + cursor.offset - sizeof entry;
        if (table_tag == DT_RELA && bytes == table.bytes && entry.r_info == R_X86_64_RELATIVE)
            places->first_relocation = bytes;
        if (ELF64_R_SYM(entry.r_info) != places->spare_index)
            continue;
        places->spare_relocation = ELF64_R_TYPE(entry.r_info) == R_X86_64_GLOB_DAT ? bytes : NULL;
        uses++;
    }
    return uses;
}

/* The section that holds just what DT_RELA does, or NULL. */
static const struct section *relocation_section(const struct image *image)
{
    vector_for_each (section, &image->sections)
        if (section->header.sh_type == SHT_RELA && section->header.sh_addr == image_dynamic_value(image, DT_RELA) &&
            section->header.sh_size == image_dynamic_value(image, DT_RELASZ))
            return section;
    return NULL;
}

static bool find_places(const struct image *image, struct places *places)
{
    struct symbol_table symbols = image_dynamic_symbols(image);
    *places = (struct places){.spare_index = find_spare_symbol(&symbols)};
    if (!places->spare_index || !relocation_section(image))
        return false;
    places->spare_symbol = symbols.entries.bytes + places->spare_index * sizeof(Elf64_Sym);
    return count_uses(image, DT_RELA, DT_RELASZ, places) + count_uses(image, DT_JMPREL, DT_PLTRELSZ, places) == 1 &&
           places->first_relocation && places->spare_relocation;
}

/* DT_RELR's relocations are applied before any other, and so before the resolver could run. */
bool can_add_early_resolver(const struct image *image)
{
    const struct section *clones = image_section(image, ".tm_clone_table");
    struct places places;
    return !(clones && clones->header.sh_size) && !image_dynamic_value(image, DT_RELR) && find_places(image, &places);
}

/* Linkers sort relative relocations by address, so nearly all can be packed. */
static bool can_pack(const Elf64_Rela *entry, uint64_t previous)
{
    return entry->r_info == R_X86_64_RELATIVE && entry->r_offset % sizeof(uint64_t) == 0 &&
           (uint64_t)entry->r_addend <= UINT32_MAX && (!previous || in_range(entry->r_offset, previous + 1, MAX_GAP));
}

struct packed_relocations pack_relocations(const struct image *image)
{
    struct packed_relocations packed = {0};
    struct cursor table =
        cursor_over(image_bytes(image, image_dynamic_value(image, DT_RELA), image_dynamic_value(image, DT_RELASZ)));
    Elf64_Rela entry;
    Elf64_Rela next;
    cursor_read(&table, &entry, sizeof entry);
    packed.first_word = entry.r_offset;
    for (uint64_t previous = 0;
         can_pack(&entry, previous) && cursor_read(&table, &next, sizeof next) && next.r_info == R_X86_64_RELATIVE;
         previous = entry.r_offset, entry = next) {
        uint64_t word = (entry.r_offset - packed.first_word) / sizeof(uint64_t);
        while (packed.bitmaps.count <= word / WORDS_IN_BITMAP)
            vector_push(&packed.bitmaps, 0);
        *vector_last(&packed.bitmaps) |= UINT64_C(1) << word % WORDS_IN_BITMAP;
        vector_push(&packed.addends, (uint32_t)entry.r_addend);
    }
    packed.count = packed.addends.count;
    return packed;
}

static void overwrite(byte_buffer *file, const uint8_t *place, const void *bytes, size_t size)
{
    memcpy(file->items + (place - file->items), bytes, size);
}

static void set_relocation_info(byte_buffer *file, const uint8_t *relocation, uint64_t info)
{
    overwrite(file, relocation + offsetof(Elf64_Rela, r_info), &info, sizeof info);
}

static uint16_t section_holding(const struct image *image, uint64_t address)
{
    vector_for_each (section, &image->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) &&
            in_range(address, section->header.sh_addr, section->header.sh_size))
            return (uint16_t)(section - image->sections.items);
    return SHN_UNDEF;
}

/* Drops bytes from the start of the relocation table. DT_RELACOUNT becomes zero, since the loader takes that many
 * relocations for relative ones without looking at their types. */
static void shorten_in_dynamic_section(const struct image *image, uint64_t size, byte_buffer *file)
{
    struct span table = image_segment_bytes(image, image_segment(image, PT_DYNAMIC));
    for (size_t i = 0; i < image->dynamic.count; i++) {
        Elf64_Dyn entry = image->dynamic.items[i];
        if (entry.d_tag == DT_RELA)
            entry.d_un.d_ptr += size;
        else if (entry.d_tag == DT_RELASZ)
            entry.d_un.d_val -= size;
        else if (entry.d_tag == DT_RELACOUNT)
            entry.d_un.d_val = 0;
        overwrite(file, table.bytes + i * sizeof entry, &entry, sizeof entry);
    }
}

/* The section must agree with the dynamic section, since patchelf sets DT_RELA from it. */
static void shorten_in_section_table(const struct image *image, uint64_t size, byte_buffer *file)
{
    const struct section *section = relocation_section(image);
    Elf64_Shdr header = section->header;
    header.sh_addr += size;
    header.sh_offset += size;
    header.sh_size -= size;
    memcpy(file->items + image->header.e_shoff + (size_t)(section - image->sections.items) * sizeof header, &header,
           sizeof header);
}

/* The symbol has no name. mold ignores its visibility, and would bind other files' weak imports to the old name. */
static void define_symbol(const struct places *places, uint64_t resolver, uint16_t section, byte_buffer *file)
{
    const Elf64_Sym symbol = {0, ELF64_ST_INFO(STB_WEAK, STT_GNU_IFUNC), STV_HIDDEN, section, resolver};
    overwrite(file, places->spare_symbol, &symbol, sizeof symbol);
    file->items[EI_OSABI] = ELFOSABI_GNU;
}

struct error *add_early_resolver(uint64_t resolver, size_t skipped, byte_buffer *file)
{
    const size_t skipped_size = skipped * sizeof(Elf64_Rela);
    struct image output;
    struct places places;
    TRY(image_open_memory("the rewritten file", buffer_span(file, 0), &output));
    uint16_t section = section_holding(&output, resolver);
    bool is_possible = section != SHN_UNDEF && find_places(&output, &places);
    if (is_possible) {
        define_symbol(&places, resolver, section, file);
        set_relocation_info(file, places.first_relocation + skipped_size,
                            ELF64_R_INFO(places.spare_index, R_X86_64_64));
        set_relocation_info(file, places.spare_relocation, R_X86_64_NONE);
        shorten_in_section_table(&output, skipped_size, file);
        shorten_in_dynamic_section(&output, skipped_size, file);
    }
    image_close(&output);
    return is_possible ? NULL : error_create("its relocations were not found again; report this as a fault of Graft");
}
