#include "elf/extension.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "elf/notes.h"
#include "elf/room.h"
#include "elf/section_table.h"

#include <string.h>

enum {
    MAX_PADDING = 64 << 20
};

struct writer {
    const struct image *image;
    const struct extension *extension;
    struct room room;
    byte_buffer *file;
    uint64_t *section_offsets;
    VECTOR(Elf64_Phdr) added;
    Elf64_Phdr search_table;
};

static uint64_t end_of_segments(const struct image *image)
{
    uint64_t end = image->header.e_phoff + image->segments.count * sizeof(Elf64_Phdr);
    vector_for_each (segment, &image->segments)
        if (segment->p_filesz)
            end = max_u64(end, segment->p_offset + segment->p_filesz);
    return max_u64(end, sizeof(Elf64_Ehdr));
}

/* Some tools only clear the header's link to the sections. Linkers put a table of names last among them. */
static bool ends_with_section_headers(const struct image *image)
{
    Elf64_Shdr last;
    struct cursor cursor = cursor_at(image->file, image->file.address + image->file.size - sizeof last);
    return cursor_read(&cursor, &last, sizeof last) && last.sh_type == SHT_STRTAB && !last.sh_addr &&
           last.sh_offset < image->file.size;
}

static bool has_appended_data(const struct image *image)
{
    if (!image->sections.count && ends_with_section_headers(image))
        return false;
    uint64_t end = max_u64(end_of_segments(image), image->header.e_shoff + image->sections.count * sizeof(Elf64_Shdr));
    vector_for_each (section, &image->sections)
        if (section->header.sh_type != SHT_NOBITS)
            end = max_u64(end, section->header.sh_offset + section->header.sh_size);
    while (end < image->file.size && !image->file.bytes[end])
        end++;
    return end < image->file.size;
}

bool section_is_debug(const struct section *section)
{
    static const char *const prefixes[] = {".debug_", ".gdb_index", ".gnu_debuglink", ".gnu_debugaltlink"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(section->name, prefixes[i], strlen(prefixes[i])) == 0)
            return !(section->header.sh_flags & SHF_ALLOC);
    return false;
}

struct error *image_check_extensible(const struct image *image)
{
    if (has_appended_data(image))
        return error_create("has data appended, which it may find by its place in the file; "
                            "rewrite it before the data is added");
    if (image->sections.count > SHN_LORESERVE / 2)
        return error_create("has more sections than Graft's limit of %d", SHN_LORESERVE / 2);
    return NULL;
}

static uint8_t *old_bytes_in_output(const struct writer *writer, const uint8_t *old_bytes)
{
    return writer->file->items + writer->room.front_size + (old_bytes - writer->image->file.bytes);
}

static void copy_old_segments(struct writer *writer)
{
    const struct image *image = writer->image;
    size_t size = image->sections.count ? end_of_segments(image) : image->file.size;
    buffer_extend(writer->file, writer->room.front_size);
    buffer_append(writer->file, image->file.bytes, size);
    uint64_t headers_end = writer->room.table_offset + (writer->room.end - writer->room.table_address);
    buffer_extend(writer->file, max_u64(headers_end, writer->file->count) - writer->file->count);
    vector_for_each (patch, &writer->extension->patches)
        memcpy(old_bytes_in_output(writer, image_bytes(image, patch->address, patch->size).bytes), patch->bytes,
               patch->size);
}

static uint32_t segment_flags(const struct new_section *section)
{
    return PF_R | (section->flags & SHF_WRITE ? PF_W : 0U) | (section->flags & SHF_EXECINSTR ? PF_X : 0U);
}

static Elf64_Phdr segment_at(uint32_t type, uint32_t flags, uint64_t offset, uint64_t address, uint64_t alignment)
{
    return (Elf64_Phdr){.p_type = type,
                        .p_flags = flags,
                        .p_offset = offset,
                        .p_vaddr = address,
                        .p_paddr = address,
                        .p_align = alignment};
}

/* Adds bytes to the last new segment, and returns their file offset. */
static uint64_t load_contents(struct writer *writer, struct span contents, bool is_in_file)
{
    Elf64_Phdr *segment = vector_last(&writer->added);
    uint64_t offset = segment->p_offset + (contents.address - segment->p_vaddr);
    segment->p_memsz = contents.address + contents.size - segment->p_vaddr;
    if (is_in_file) {
        buffer_extend(writer->file, offset - writer->file->count);
        buffer_append(writer->file, contents.bytes, contents.size);
        segment->p_filesz = segment->p_memsz;
    }
    return offset;
}

/* perf finds source lines only in code that is as far from its place in the file as .text is. */
static void pad_for_perf(struct writer *writer, uint64_t address, uint64_t alignment)
{
    const struct section *text = image_section(writer->image, ".text");
    if (!text || !writer->extension->debug_sections.count)
        return;
    uint64_t offset = address - text->header.sh_addr + text->header.sh_offset + writer->room.front_size;
    if (offset % alignment == 0 && in_range(offset, writer->file->count, MAX_PADDING))
        buffer_extend(writer->file, offset - writer->file->count);
}

static void add_new_segments(struct writer *writer)
{
    uint64_t *offset = writer->section_offsets;
    vector_for_each (section, &writer->extension->sections) {
        struct span contents = section->contents;
        if (!writer->added.count || vector_last(&writer->added)->p_flags != segment_flags(section)) {
            uint64_t alignment = section->flags & SHF_EXECINSTR ? writer->extension->code_alignment : PAGE_BYTES;
            if (section->flags & SHF_EXECINSTR)
                pad_for_perf(writer, contents.address, alignment);
            buffer_align(writer->file, alignment);
            vector_push(&writer->added,
                        segment_at(PT_LOAD, segment_flags(section), writer->file->count, contents.address, alignment));
        }
        *offset = load_contents(writer, contents, section->type != SHT_NOBITS);
        if (strcmp(section->name, ".eh_frame_hdr") == 0) {
            writer->search_table = segment_at(PT_GNU_EH_FRAME, PF_R, *offset, contents.address, 4);
            writer->search_table.p_filesz = writer->search_table.p_memsz = contents.size;
        }
        offset++;
    }
}

static void move_pieces(struct writer *writer)
{
    vector_for_each (piece, &writer->room.moved) {
        struct span contents = image_bytes(writer->image, piece->address, piece->size);
        if (piece->slides) {
            memcpy(writer->file->items + piece->new_offset, contents.bytes, contents.size);
            continue;
        }
        const Elf64_Phdr *last = vector_last(&writer->added);
        contents.address = piece->new_address = align_up(last->p_vaddr + last->p_memsz, 8) + piece->address % 8;
        piece->new_offset = load_contents(writer, contents, true);
    }
}

static void redirect_dynamic_tags(struct writer *writer)
{
    const struct image *image = writer->image;
    struct span table = image_segment_bytes(image, image_segment(image, PT_DYNAMIC));
    for (size_t i = 0; i < image->dynamic.count; i++) {
        Elf64_Dyn entry = image->dynamic.items[i];
        const struct piece *piece = room_piece_at(&writer->room, entry.d_un.d_ptr);
        if (piece && room_may_move_tag(entry.d_tag))
            entry.d_un.d_ptr += piece->new_address - piece->address;
        if (entry.d_tag == DT_INIT && writer->extension->initializer)
            entry.d_un.d_ptr = writer->extension->initializer;
        memcpy(old_bytes_in_output(writer, table.bytes + i * sizeof entry), &entry, sizeof entry);
    }
}

static void stretch_header_segment(const struct room *room, Elf64_Phdr *segment)
{
    segment->p_offset -= room->front_size;
    segment->p_vaddr -= room->front_size;
    segment->p_paddr -= room->front_size;
    segment->p_filesz = max_u64(segment->p_filesz + room->front_size, room->end - segment->p_vaddr);
    segment->p_memsz = max_u64(segment->p_memsz + room->front_size, segment->p_filesz);
}

static Elf64_Phdr updated_segment(const struct writer *writer, size_t index, size_t header_count)
{
    const struct room *room = &writer->room;
    Elf64_Phdr segment = writer->image->segments.items[index];
    const struct piece *piece = room_piece_at(room, segment.p_vaddr);
    if (segment.p_type == PT_GNU_EH_FRAME)
        return writer->search_table;
    if (segment.p_type == PT_PHDR) {
        segment = segment_at(PT_PHDR, segment.p_flags, room->table_offset, room->table_address, segment.p_align);
        segment.p_filesz = segment.p_memsz = header_count * sizeof segment;
    } else if (segment.p_type != PT_LOAD && piece) {
        segment.p_offset = piece->new_offset + (segment.p_vaddr - piece->address);
        segment.p_paddr = segment.p_vaddr += piece->new_address - piece->address;
    } else if (segment.p_type != PT_GNU_STACK) {
        segment.p_offset += room->front_size;
    }
    if (segment.p_type == PT_LOAD && room->front_size)
        segment.p_align = PAGE_BYTES; /* offsets moved by one page, so no larger alignment holds */
    if (index == room->segment)
        stretch_header_segment(room, &segment);
    return segment;
}

static void write_program_headers(struct writer *writer, size_t header_count)
{
    const struct image *image = writer->image;
    size_t last_load = 0;
    for (size_t i = 0; i < image->segments.count; i++)
        if (image->segments.items[i].p_type == PT_LOAD)
            last_load = i;
    VECTOR(Elf64_Phdr) table = {0};
    for (size_t i = 0; i < image->segments.count; i++) {
        vector_push(&table, updated_segment(writer, i, header_count));
        for (size_t added = 0; i == last_load && added < writer->added.count; added++)
            vector_push(&table, writer->added.items[added]);
    }
    if (table.count < header_count)
        vector_push(&table, writer->search_table);
    if (table.items)
        memcpy(writer->file->items + writer->room.table_offset, table.items, table.count * sizeof *table.items);
    vector_deinit(&table);
}

static void write_build_id(struct writer *writer)
{
    struct span old = image_find_note(writer->image, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    if (!old.size)
        return;
    const struct piece *piece = room_piece_at(&writer->room, old.address);
    uint8_t *id = piece ? writer->file->items + piece->new_offset + (old.address - piece->address)
                        : old_bytes_in_output(writer, old.bytes);
    build_id_compute(buffer_span(writer->file, 0), id, old.size);
}

static size_t count_headers(const struct image *image, const struct extension *extension)
{
    size_t count = image->segments.count + !image_segment(image, PT_GNU_EH_FRAME);
    uint32_t flags = 0;
    vector_for_each (section, &extension->sections) {
        count += flags != segment_flags(section);
        flags = segment_flags(section);
    }
    return count;
}

static size_t estimate_size(const struct image *image, const struct extension *extension)
{
    size_t size = image->file.size + image->file.size / 4 + extension->symbols.count * 128;
    vector_for_each (section, &extension->sections)
        size += section->type == SHT_NOBITS ? 0 : section->contents.size + PAGE_BYTES;
    vector_for_each (section, &extension->debug_sections)
        size += section->contents.count;
    return size;
}

struct error *image_extend(const struct image *image, const struct extension *extension, byte_buffer *file)
{
    struct writer writer = {.image = image, .extension = extension, .file = file};
    size_t header_count = count_headers(image, extension);
    TRY(room_init(image, header_count, extension->first_reference, &writer.room));
    writer.section_offsets = allocate(extension->sections.count, sizeof *writer.section_offsets);
    vector_reserve(file, estimate_size(image, extension));

    copy_old_segments(&writer);
    add_new_segments(&writer);
    move_pieces(&writer);
    redirect_dynamic_tags(&writer);
    write_program_headers(&writer, header_count);

    Elf64_Ehdr header = image->header;
    header.e_entry = extension->entry ? extension->entry : header.e_entry;
    header.e_phoff = writer.room.table_offset;
    header.e_phnum = (uint16_t)header_count;
    if (image->sections.count) /* a table of the new sections alone would make `strip` drop all the rest */
        write_section_table(image, extension, &writer.room, writer.section_offsets, &header, file);
    memcpy(file->items, &header, sizeof header);
    write_build_id(&writer);

    free(writer.section_offsets);
    vector_deinit(&writer.added);
    room_deinit(&writer.room);
    return NULL;
}

void extension_deinit(struct extension *extension)
{
    vector_for_each (symbol, &extension->symbols)
        free(symbol->name);
    vector_for_each (section, &extension->debug_sections)
        vector_deinit(&section->contents);
    vector_deinit(&extension->debug_sections);
    vector_deinit(&extension->sections);
    vector_deinit(&extension->symbols);
    vector_deinit(&extension->patches);
    vector_deinit(&extension->sdt_notes);
}
