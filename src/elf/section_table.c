/* Sections are listed in the order of the file, loaded ones first, because the strip tools lay a file out again in
 * that order. So indices change, and every link and symbol is renumbered. */
#include "elf/section_table.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "elf/notes.h"
#include "elf/symbols.h"

#include <string.h>

struct table {
    const struct image *image;
    const struct extension *extension;
    const struct room *room;
    byte_buffer *file;
    VECTOR(Elf64_Shdr) headers;
    byte_buffer names;
    uint16_t *new_index; /* by old index; zero for a section that is dropped */
    uint16_t code_index;
};

static uint16_t add_header(struct table *table, const char *name, Elf64_Shdr header)
{
    header.sh_name = buffer_text(&table->names, name);
    vector_push(&table->headers, header);
    return (uint16_t)(table->headers.count - 1);
}

static uint16_t add_unloaded(struct table *table, const char *name, Elf64_Shdr header, struct span contents)
{
    buffer_align(table->file, min_u64(max_u64(header.sh_addralign, 1), PAGE_BYTES));
    header.sh_offset = table->file->count;
    if (header.sh_type != SHT_NOBITS)
        header.sh_size = contents.size;
    buffer_append(table->file, contents.bytes, contents.size);
    return add_header(table, name, header);
}

static const struct piece *piece_of(const struct table *table, const struct section *section)
{
    return section->header.sh_flags & SHF_ALLOC ? room_piece_at(table->room, section->header.sh_addr) : NULL;
}

static void add_old_loaded(struct table *table, const struct section *section)
{
    Elf64_Shdr header = section->header;
    const struct piece *piece = piece_of(table, section);
    header.sh_offset += table->room->front_size;
    if (piece) {
        header.sh_offset = piece->new_offset + (header.sh_addr - piece->address);
        header.sh_addr += piece->new_address - piece->address;
    }
    const char *name = section->name;
    if (strcmp(name, ".eh_frame") == 0 || strcmp(name, ".eh_frame_hdr") == 0) {
        name = strcmp(name, ".eh_frame") == 0 ? ".graft.old_frames" : ".graft.old_frames_hdr";
        header.sh_type = SHT_PROGBITS;
    }
    table->new_index[section - table->image->sections.items] = add_header(table, name, header);
}

enum place {
    PLACE_SLID,
    PLACE_KEPT,
    PLACE_EVICTED,
};

static void add_old_loaded_at(struct table *table, enum place wanted)
{
    vector_for_each (section, &table->image->sections) {
        const struct piece *piece = piece_of(table, section);
        enum place place = PLACE_KEPT;
        if (piece)
            place = piece->slides ? PLACE_SLID : PLACE_EVICTED;
        if ((section->header.sh_flags & SHF_ALLOC) && place == wanted)
            add_old_loaded(table, section);
    }
}

/* Code may read the old headers through __ehdr_start, and `strip` keeps only what a section covers. */
static void add_old_headers(struct table *table)
{
    const struct image *image = table->image;
    uint64_t size = image->header.e_phoff + image->segments.count * sizeof(Elf64_Phdr);
    vector_for_each (piece, &table->room->moved)
        if (in_range(piece->address, image->base + size, 8))
            size = piece->address + piece->size - image->base;
    add_header(table, ".graft.old_headers",
               (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                            .sh_flags = SHF_ALLOC,
                            .sh_addr = image->base,
                            .sh_offset = table->room->front_size,
                            .sh_size = size,
                            .sh_addralign = 8});
}

static void add_new_sections(struct table *table, const uint64_t *offsets)
{
    vector_for_each (section, &table->extension->sections) {
        Elf64_Shdr header = {.sh_type = section->type,
                             .sh_flags = section->flags,
                             .sh_addr = section->contents.address,
                             .sh_offset = *offsets++,
                             .sh_size = section->contents.size,
                             .sh_addralign = section->alignment};
        uint16_t index = add_header(table, section->name, header);
        if (section->flags & SHF_EXECINSTR)
            table->code_index = index;
    }
}

/* Symbols and names are written anew. Relocations kept by --emit-relocs would be stale. */
static bool is_carried_over(const struct table *table, size_t index)
{
    const struct image *image = table->image;
    const struct section *symbols = image_section_of_type(image, SHT_SYMTAB);
    const Elf64_Shdr *header = &image->sections.items[index].header;
    return !(header->sh_flags & SHF_ALLOC) && header->sh_type != SHT_NULL && header->sh_type != SHT_SYMTAB &&
           header->sh_type != SHT_RELA && index != image->header.e_shstrndx &&
           !(symbols && index == symbols->header.sh_link);
}

static void add_old_unloaded(struct table *table)
{
    for (size_t i = 1; i < table->image->sections.count; i++) {
        const struct section *section = &table->image->sections.items[i];
        struct span contents = image_section_bytes(table->image, section);
        if (strcmp(section->name, SDT_SECTION_NAME) == 0)
            contents = buffer_span(&table->extension->sdt_notes, 0);
        if (is_carried_over(table, i) && !(table->extension->debug_sections.count && section_is_debug(section)))
            table->new_index[i] = add_unloaded(table, section->name, section->header, contents);
    }
    vector_for_each (section, &table->extension->debug_sections)
        add_unloaded(table, section->name, section->header, buffer_span(&section->contents, 0));
}

static uint16_t renumbered(const struct table *table, uint32_t old_index)
{
    return old_index < table->image->sections.count ? table->new_index[old_index] : 0;
}

static Elf64_Sym renumbered_symbol(const struct table *table, Elf64_Sym symbol)
{
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= table->image->sections.count)
        return symbol;
    const struct piece *piece = piece_of(table, &table->image->sections.items[symbol.st_shndx]);
    if (piece)
        symbol.st_value += piece->new_address - piece->address;
    uint16_t index = renumbered(table, symbol.st_shndx);
    symbol.st_shndx = index ? index : SHN_ABS;
    return symbol;
}

static void renumber_dynamic_symbols(struct table *table)
{
    struct symbol_table symbols = image_dynamic_symbols(table->image);
    vector_for_each (header, &table->headers) {
        if (header->sh_type != SHT_DYNSYM || header->sh_offset + symbols.entries.size > table->file->count)
            continue;
        for (size_t i = 0; i < symbol_table_count(&symbols); i++) {
            Elf64_Sym symbol = renumbered_symbol(table, symbol_table_entry(&symbols, i));
            memcpy(table->file->items + header->sh_offset + i * sizeof symbol, &symbol, sizeof symbol);
        }
        return;
    }
}

static void renumber_links(struct table *table)
{
    vector_for_each (header, &table->headers) {
        header->sh_link = renumbered(table, header->sh_link);
        if ((header->sh_flags & SHF_INFO_LINK) || header->sh_type == SHT_RELA)
            header->sh_info = renumbered(table, header->sh_info);
    }
}

/* A debug file numbers only the loaded sections as the image does. */
static bool is_in_foreign_section(const struct table *table, const struct symbol_table *old, uint16_t section)
{
    const struct image *image = table->image;
    return old->entries.bytes == table->extension->debug_symbols.entries.bytes && section != SHN_UNDEF &&
           section < SHN_LORESERVE &&
           (section >= image->sections.count || !(image->sections.items[section].header.sh_flags & SHF_ALLOC));
}

static void put_old_symbols(const struct table *table, const struct symbol_table *old, bool locals,
                            byte_buffer *entries)
{
    for (size_t i = 1; i < symbol_table_count(old); i++) {
        Elf64_Sym symbol = symbol_table_entry(old, i);
        if ((ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) != locals ||
            is_in_foreign_section(table, old, symbol.st_shndx))
            continue;
        symbol = renumbered_symbol(table, symbol);
        buffer_append(entries, &symbol, sizeof symbol);
    }
}

static void put_new_symbols(const struct table *table, byte_buffer *entries, byte_buffer *names)
{
    /* A nameless file symbol keeps the copies out of the last source file's scope. */
    Elf64_Sym no_file = {.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FILE), .st_shndx = SHN_ABS};
    buffer_append(entries, &no_file, sizeof no_file);
    vector_for_each (symbol, &table->extension->symbols) {
        Elf64_Sym entry = {.st_name = buffer_text(names, symbol->name),
                           .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
                           .st_shndx = table->code_index,
                           .st_value = symbol->address,
                           .st_size = symbol->size};
        buffer_append(entries, &entry, sizeof entry);
    }
}

/* perf reads .symtab instead of .dynsym once there is one, so a stripped file's exports go into it too. */
static void add_symbols(struct table *table)
{
    struct symbol_table old = image_static_symbols(table->image);
    if (!old.entries.size)
        old = table->extension->debug_symbols;
    if (!old.entries.size)
        old = image_dynamic_symbols(table->image);
    byte_buffer entries = {0};
    byte_buffer names = {0};
    buffer_append(&names, old.names.bytes, old.names.size);
    buffer_u8(&names, 0);
    buffer_extend(&entries, sizeof(Elf64_Sym));
    put_old_symbols(table, &old, true, &entries);
    put_new_symbols(table, &entries, &names);
    Elf64_Shdr header = {.sh_type = SHT_SYMTAB,
                         .sh_link = (uint32_t)table->headers.count + 1,
                         .sh_info = (uint32_t)(entries.count / sizeof(Elf64_Sym)),
                         .sh_addralign = 8,
                         .sh_entsize = sizeof(Elf64_Sym)};
    put_old_symbols(table, &old, false, &entries);
    uint16_t index = add_unloaded(table, ".symtab", header, buffer_span(&entries, 0));
    add_unloaded(table, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1}, buffer_span(&names, 0));
    vector_deinit(&entries);
    vector_deinit(&names);

    /* A static program's IRELATIVE table links to the old symbols. */
    const struct section *replaced = image_section_of_type(table->image, SHT_SYMTAB);
    for (size_t i = 1; replaced && i < table->image->sections.count; i++)
        if (table->new_index[i] &&
            table->image->sections.items[i].header.sh_link == replaced - table->image->sections.items)
            table->headers.items[table->new_index[i]].sh_link = index;
}

static void finish(struct table *table, Elf64_Ehdr *header)
{
    header->e_shstrndx = add_header(
        table, ".shstrtab", (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = table->file->count, .sh_addralign = 1});
    vector_last(&table->headers)->sh_size = table->names.count;
    buffer_append(table->file, table->names.items, table->names.count);
    buffer_align(table->file, 8);
    header->e_shoff = table->file->count;
    header->e_shnum = (uint16_t)table->headers.count;
    buffer_append(table->file, table->headers.items, table->headers.count * sizeof(Elf64_Shdr));
}

void write_section_table(const struct image *image, const struct extension *extension, const struct room *room,
                         const uint64_t *offsets, Elf64_Ehdr *header, byte_buffer *file)
{
    struct table table = {.image = image, .extension = extension, .room = room, .file = file};
    table.new_index = allocate(image->sections.count, sizeof *table.new_index);
    add_header(&table, "", (Elf64_Shdr){0});
    add_old_loaded_at(&table, PLACE_SLID);
    if (room->front_size)
        add_old_headers(&table);
    add_old_loaded_at(&table, PLACE_KEPT);
    add_new_sections(&table, offsets);
    add_old_loaded_at(&table, PLACE_EVICTED);
    add_old_unloaded(&table);
    renumber_links(&table);
    renumber_dynamic_symbols(&table);
    add_symbols(&table);
    finish(&table, header);
    free(table.new_index);
    vector_deinit(&table.headers);
    vector_deinit(&table.names);
}
