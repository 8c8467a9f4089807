/* Finds the movables of a file, and pins each one that relocations, symbols, data or code may refer to. */
#include "binary/elf/movables.h"

#include "base/memory.h"
#include "binary/elf/note_format.h"
#include "binary/elf/notes.h"
#include "binary/elf/symbols.h"

#include <string.h>

/* The loader's tables that may move, by their dynamic tags. DT_NULL means that no tag gives the size. */
static const struct movable_table {
    int64_t address_tag;
    int64_t size_tag;
} movable_tables[] = {
    {DT_HASH, DT_NULL},   {DT_GNU_HASH, DT_NULL}, {DT_SYMTAB, DT_NULL}, {DT_STRTAB, DT_STRSZ},    {DT_VERSYM, DT_NULL},
    {DT_VERDEF, DT_NULL}, {DT_VERNEED, DT_NULL},  {DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}, {DT_RELR, DT_RELRSZ},
};

bool tag_is_movable(int64_t tag)
{
    for (size_t i = 0; i < COUNT_OF(movable_tables); i++)
        if (movable_tables[i].address_tag == tag)
            return true;
    return false;
}

/* Whether the note is of a kind that linkers and start-up files write, and that holds no address. */
static bool is_toolchain_note(struct span owner, uint32_t type)
{
    if (note_has_owner(owner, ELF_NOTE_GNU))
        return type == NT_GNU_ABI_TAG || type == NT_GNU_BUILD_ID || type == NT_GNU_GOLD_VERSION ||
               type == NT_GNU_PROPERTY_TYPE_0;
    return note_has_owner(owner, "FDO"); /* package metadata, as JSON */
}

static bool has_only_toolchain_notes(const struct image *image, const Elf64_Phdr *segment)
{
    struct cursor notes = cursor_over(image_segment_bytes(image, segment));
    uint64_t alignment = segment->p_align == 8 ? 8 : 4;
    for (Elf64_Nhdr header; cursor_remaining(&notes) && cursor_read(&notes, &header, sizeof header);) {
        if (!is_toolchain_note(note_take_padded(&notes, header.n_namesz, alignment), header.n_type))
            return false;
        note_take_padded(&notes, header.n_descsz, alignment);
    }
    return !notes.failed;
}

static void add_movable(struct movables *movables, struct movable movable)
{
    if (image_bytes(movables->image, movable.address, movable.size).size)
        vector_push(&movables->list, movable);
}

/* Finds the size of a table for which .dynamic gives none. Without a section header, the table is taken to reach to the
 * next address that .dynamic or a program header mentions. */
static void measure_table(const struct image *image, struct movable *table)
{
    vector_for_each (section, &image->sections)
        if (section_has_loaded_bytes(section) && section->header.sh_addr == table->address)
            table->size = section->header.sh_size;
    if (table->size)
        return;
    uint64_t next = UINT64_MAX;
    vector_for_each (entry, &image->dynamic)
        if ((tag_is_movable(entry->d_tag) || entry->d_tag == DT_INIT) && entry->d_un.d_ptr > table->address)
            next = min_u64(next, entry->d_un.d_ptr);
    vector_for_each (segment, &image->segments)
        if (segment->p_vaddr > table->address)
            next = min_u64(next, segment->p_vaddr);
    table->size = next - table->address;
    table->is_estimated = true;
}

static void find_movables(struct movables *movables)
{
    const struct image *image = movables->image;
    vector_for_each (segment, &image->segments) {
        bool is_note = segment->p_type == PT_NOTE || segment->p_type == PT_GNU_PROPERTY;
        bool is_foreign = is_note && !has_only_toolchain_notes(image, segment);
        if (is_note || segment->p_type == PT_INTERP)
            add_movable(movables, (struct movable){segment->p_vaddr, segment->p_filesz, .is_foreign = is_foreign,
                                                   .is_pinned = is_foreign});
    }
    for (size_t i = 0; i < COUNT_OF(movable_tables); i++) {
        struct movable table = {image_dynamic_value(image, movable_tables[i].address_tag), .is_table = true};
        if (!table.address)
            continue;
        if (movable_tables[i].size_tag == DT_NULL)
            measure_table(image, &table);
        else
            table.size = image_dynamic_value(image, movable_tables[i].size_tag);
        add_movable(movables, table);
    }
}

/* Merges movables that overlap, so that they move as one. PT_NOTE may cover PT_GNU_PROPERTY, and DT_RELA may cover
 * DT_JMPREL. */
static void merge_overlapping(struct movables *movables)
{
    vector_sort_by_key(&movables->list);
    size_t count = 0;
    vector_for_each (movable, &movables->list) {
        struct movable *last = count ? &movables->list.items[count - 1] : NULL;
        if (last && in_range(movable->address, last->address, last->size)) {
            last->size = max_u64(last->size, movable->address + movable->size - last->address);
            last->is_foreign |= movable->is_foreign;
            last->is_pinned |= movable->is_pinned || movable->is_table != last->is_table;
        } else {
            movables->list.items[count++] = *movable;
        }
    }
    movables->list.count = count;
}

/* Widens the range that holds all movables, which lets most addresses be dismissed at once. */
static void cover(struct movables *movables, const struct movable *movable)
{
    uint64_t end = max_u64(movables->start + movables->size, movable->address + movable->size);
    movables->start = movables->size ? min_u64(movables->start, movable->address) : movable->address;
    movables->size = end - movables->start;
}

static void find_build_id(struct movables *movables)
{
    const uint64_t lead = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
    struct span id = image_find_build_id(movables->image);
    movables->build_id = allocate(1, sizeof *movables->build_id);
    if (!id.size || image_bytes(movables->image, id.address - lead, lead + id.size).bytes != id.bytes - lead)
        return;
    movables->build_id->address = id.address - lead;
    movables->build_id->size = lead + id.size;
    cover(movables, movables->build_id);
}

static struct movable *movable_at(const struct movables *movables, uint64_t address)
{
    struct movable *movable = vector_floor(&movables->list, address);
    return movable && in_range(address, movable->address, movable->size) ? movable : NULL;
}

/* Whether `address` lies in a header or table whose format Graft knows. A reference from there pins nothing, since
 * Graft updates it after a move. */
static bool is_understood(const struct movables *movables, uint64_t address)
{
    const struct image *image = movables->image;
    const Elf64_Phdr *segment = image_segment_at(image, address);
    const Elf64_Phdr *dynamic = image_segment(image, PT_DYNAMIC);
    const struct movable *movable = movable_at(movables, address);
    uint64_t offset = segment ? segment->p_offset + (address - segment->p_vaddr) : UINT64_MAX;
    return offset < sizeof(Elf64_Ehdr) ||
           in_range(offset, image->header.e_phoff, image->segments.count * sizeof(Elf64_Phdr)) ||
           (dynamic && in_range(address, dynamic->p_vaddr, dynamic->p_filesz)) || (movable && !movable->is_foreign) ||
           in_range(address, movables->build_id->address, movables->build_id->size);
}

static void pin(const struct movables *movables, uint64_t address)
{
    struct movable *movable = in_range(address, movables->start, movables->size) ? movable_at(movables, address) : NULL;
    if (movable)
        movable->is_pinned = true;
    if (in_range(address, movables->build_id->address, movables->build_id->size))
        movables->build_id->is_pinned = true;
    if (old_frames_hold(movables->frames, address))
        movables->frames->is_pinned = true;
}

static void note_address(const struct movables *movables, uint64_t source, uint64_t address)
{
    if (in_range(address, movables->start, movables->size) && !is_understood(movables, source))
        pin(movables, address);
}

void movables_note_address(const struct movables *movables, uint64_t source, uint64_t address)
{
    note_address(movables, source, address);
    old_frames_note_address(movables->frames, source, address);
}

/* Notes a number that may be an address. Any large table is hit by some number that only looks like one. The linker
 * makes these tables, so a program has no name for a place in the middle of one, and only a hit on its start counts. */
static void note_possible_address(const struct movables *movables, uint64_t source, uint64_t address)
{
    if (!in_range(address, movables->start, movables->size))
        return;
    const struct movable *movable = movable_at(movables, address);
    if (!movable || !movable->is_table || movable->is_estimated || movable->address == address)
        note_address(movables, source, address);
}

void movables_note_constant(const struct movables *movables, uint64_t source, uint64_t constant)
{
    if (!image_is_position_independent(movables->image)) {
        note_possible_address(movables, source, constant);
        old_frames_note_constant(movables->frames, source, constant);
    }
    if (movables->got_address)
        note_possible_address(movables, source, movables->got_address + constant);
    old_frames_note_offset(movables->frames, source, movables->got_address + constant);
}

/* Looks for self-relative offsets in data, since those leave no relocation. A 64-bit offset is found by its low
 * half. */
static void scan_offsets(const struct movables *movables, struct span data)
{
    for (uint64_t offset = align_up(data.address, 4) - data.address; offset + 4 <= data.size; offset += 4) {
        int32_t word;
        memcpy(&word, data.bytes + offset, sizeof word);
        uint64_t source = data.address + offset;
        note_possible_address(movables, source, source + (uint64_t)word);
        old_frames_note_offset(movables->frames, source, source + (uint64_t)word);
    }
}

/* Looks for absolute addresses in the data of a file at a fixed address, where they leave no relocation. Pointers are
 * tried at every byte, since a packed structure may hold one anywhere. */
static void scan_addresses(const struct movables *movables, struct span data)
{
    for (uint64_t offset = 0; offset + 4 <= data.size; offset++) {
        uint64_t word = 0;
        uint64_t source = data.address + offset;
        if (offset + 8 <= data.size)
            memcpy(&word, data.bytes + offset, 8);
        else
            memcpy(&word, data.bytes + offset, 4);
        note_possible_address(movables, source, word);
        if (old_frames_hold(movables->frames, word) && !is_understood(movables, source))
            old_frames_note_word(movables->frames, source, word);
        if (source % 4 == 0)
            note_possible_address(movables, source, (uint32_t)word);
    }
}

static void scan_data(const struct movables *movables, struct span data)
{
    scan_offsets(movables, data);
    if (!image_is_position_independent(movables->image))
        scan_addresses(movables, data);
}

static void scan_all_data(const struct movables *movables)
{
    const struct image *image = movables->image;
    vector_for_each (section, &image->sections)
        if (section_has_loaded_bytes(section) && !(section->header.sh_flags & SHF_EXECINSTR))
            scan_data(movables, image_section_bytes(image, section));
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_LOAD && !image->sections.count)
            scan_data(movables, image_segment_bytes(image, segment));
}

/* Pins what an exported symbol points to, since another file may use it. Other symbols just follow their section. */
static void pin_exported(const struct movables *movables)
{
    struct symbol_table symbols = image_dynamic_symbols(movables->image);
    for (size_t i = 1; i < symbol_table_count(&symbols); i++) {
        Elf64_Sym symbol = symbol_table_entry(&symbols, i);
        if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_TLS &&
            ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)
            pin(movables, symbol.st_value);
    }
}

static uint64_t find_got(const struct image *image)
{
    const struct section *section = image_section(image, ".got.plt");
    uint64_t address = section ? section->header.sh_addr : image_dynamic_value(image, DT_PLTGOT);
    section = image_section(image, ".got");
    return address || !section ? address : section->header.sh_addr;
}

void movables_init(const struct image *image, const relocation_vector *relocations, struct movables *movables)
{
    *movables = (struct movables){.image = image, .got_address = find_got(image)};
    movables->frames = allocate(1, sizeof *movables->frames);
    old_frames_init(image, movables->frames);
    find_movables(movables);
    merge_overlapping(movables);
    vector_for_each (movable, &movables->list)
        cover(movables, movable);
    find_build_id(movables);
    vector_for_each (relocation, relocations) {
        pin(movables, relocation->address);
        pin(movables, relocation->target);
    }
    pin_exported(movables);
    scan_all_data(movables);
}

void movables_deinit(struct movables *movables)
{
    vector_deinit(&movables->list);
    free(movables->build_id);
    if (movables->frames)
        old_frames_deinit(movables->frames);
    free(movables->frames);
    *movables = (struct movables){0};
}
