/* Writes the section headers and the symbol table of an extended file.
 *
 * Sections are listed in the order of the file, loaded ones first, because the strip tools lay a file out again in that
 * order. So indices change, and every link and symbol is renumbered. */
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/layout.h"
#include "binary/elf/notes.h"
#include "binary/elf/symbols.h"

#include <string.h>

struct table {
    const struct image *image;
    const struct extension *extension;
    const struct layout *layout;
    const struct room *room;
    byte_buffer *file;
    VECTOR(Elf64_Shdr) headers;
    byte_buffer names;
    uint16_t *new_index; /* by old index; zero for a section that is dropped */
    uint16_t code_index; /* of the section that holds the copies */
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

/* Renames an old section that is superseded, or is a .bss that now has bytes in the file, and makes it plain data.
 * Tools go by a section's name and type, and would otherwise still use it. */
static void retire(const struct table *table, struct placed_section *section)
{
    Elf64_Shdr *header = &section->header;
    const Elf64_Phdr *filled = table->layout->filled;
    const struct movable *build_id = table->extension->movables->build_id;
    if (strcmp(section->name, ".eh_frame") == 0) {
        section->name = ".graft.old_frames";
    } else if (strcmp(section->name, ".eh_frame_hdr") == 0) {
        section->name = ".graft.old_frames_hdr";
    } else if (build_id->is_pinned && header->sh_type == SHT_NOTE &&
               in_range(build_id->address, header->sh_addr, header->sh_size)) {
        section->name = ".graft.old_build_id";
    } else if (filled && header->sh_type == SHT_NOBITS && header->sh_addr >= filled->p_vaddr &&
               header->sh_size <= filled->p_memsz && header->sh_addr + header->sh_size <= table->image->end) {
        section->name = ".graft.old_bss";
        header->sh_offset = table->layout->filled_offset + (header->sh_addr - filled->p_vaddr);
    } else {
        return;
    }
    header->sh_type = SHT_PROGBITS;
}

/* A loaded section of the output. */
struct entry {
    uint64_t address;
    struct placed_section section;
    size_t old_index; /* zero for a new section */
};

typedef VECTOR(struct entry) entry_vector;

static struct entry old_entry(const struct table *table, const struct section *old)
{
    struct placed_section section = {old->name, old->header};
    const struct piece *piece = piece_of(table, old);
    section.header.sh_offset = room_new_offset(table->room, old->header.sh_offset);
    retire(table, &section);
    if (piece) {
        section.header.sh_offset = piece->new_offset + (old->header.sh_addr - piece->address);
        section.header.sh_addr += piece->new_address - piece->address;
    }
    return (struct entry){section.header.sh_addr, section, (size_t)(old - table->image->sections.items)};
}

static void add_entry(struct table *table, struct entry entry)
{
    uint16_t index = add_header(table, entry.section.name, entry.section.header);
    if (entry.old_index)
        table->new_index[entry.old_index] = index;
    else if (entry.section.header.sh_flags & SHF_EXECINSTR)
        table->code_index = index; /* the copies come last */
}

static bool is_cut_out(const struct table *table, const struct section *section)
{
    return table->room->cut && section_has_loaded_bytes(section) && section->header.sh_size &&
           old_frames_hold(table->room->cut, section->header.sh_addr);
}

/* The sections that stay keep their order. Those that are new or have moved go between them, by address. */
static void add_loaded(struct table *table)
{
    entry_vector placed = {0};
    vector_for_each (section, &table->layout->sections)
        vector_push(&placed, (struct entry){section->header.sh_addr, *section});
    vector_for_each (section, &table->image->sections)
        if (piece_of(table, section))
            vector_push(&placed, old_entry(table, section));
    vector_sort_by_key(&placed);
    size_t next = 0;
    vector_for_each (section, &table->image->sections) {
        if (!(section->header.sh_flags & SHF_ALLOC) || piece_of(table, section) || is_cut_out(table, section))
            continue;
        while (next < placed.count && placed.items[next].address < section->header.sh_addr)
            add_entry(table, placed.items[next++]);
        add_entry(table, old_entry(table, section));
    }
    while (next < placed.count)
        add_entry(table, placed.items[next++]);
    vector_deinit(&placed);
}

/* Whether an old section is an unloaded one that is copied. The symbol table and the string tables are written anew
 * instead, and relocations kept by --emit-relocs are dropped, as they would be stale. */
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
        /* The original's debug file would have a debugger put breakpoints inside patches. */
        const char *name = strcmp(section->name, ".gnu_debuglink") == 0 ? ORIGINAL_DEBUG_LINK : section->name;
        if (is_carried_over(table, i) && !(table->extension->debug_sections.count && section_is_debug(section)))
            table->new_index[i] = add_unloaded(table, name, section->header, contents);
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
    if (piece && in_range(symbol.st_value, piece->address, piece->size + 1)) /* __ehdr_start lies before its section */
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

/* Whether a symbol comes from a debug file and lies in a section that is not loaded. Only loaded sections have the same
 * indices there as in the image. */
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

/* Writes .symtab and .strtab, with the old symbols and those of the new code. perf ignores .dynsym once there is a
 * .symtab, so a stripped file's dynamic symbols are copied into it. */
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

void write_section_table(const struct layout *layout, Elf64_Ehdr *header, byte_buffer *file)
{
    const struct image *image = layout->image;
    struct table table = {image, layout->extension, layout, &layout->room, file};
    table.new_index = allocate(image->sections.count, sizeof *table.new_index);
    add_header(&table, "", (Elf64_Shdr){0});
    add_loaded(&table);
    add_old_unloaded(&table);
    renumber_links(&table);
    renumber_dynamic_symbols(&table);
    add_symbols(&table);
    finish(&table, header);
    free(table.new_index);
    vector_deinit(&table.headers);
    vector_deinit(&table.names);
}
