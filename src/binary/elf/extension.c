/* Writes an extended file: the old segments with their patches, then the new segments, then the headers. room.c decides
 * where the program headers go, and program_headers.c and section_table.c write the two header tables. */
#include "binary/elf/extension.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/early_resolver.h"
#include "binary/elf/interpreter.h"
#include "binary/elf/layout.h"
#include "binary/elf/notes.h"

#include <string.h>

enum {
    MAX_PADDING = 64 << 20,
    MAX_OLD_HEADERS = 1000, /* Linux reads 64 KiB of them, which is 1,170 */
};

static uint64_t end_of_segments(const struct image *image)
{
    uint64_t end = image->header.e_phoff + image->segments.count * sizeof(Elf64_Phdr);
    vector_for_each (segment, &image->segments)
        if (segment->p_filesz)
            end = max_u64(end, segment->p_offset + segment->p_filesz);
    return max_u64(end, sizeof(Elf64_Ehdr));
}

/* Whether the file ends with a section header table that the ELF header no longer points to, as some strip tools leave
 * it. Linkers make a string table the last section, so that is what this looks for. */
static bool ends_with_section_headers(const struct image *image)
{
    Elf64_Shdr last;
    struct cursor cursor = cursor_at(image->file, image->file.address + image->file.size - sizeof last);
    return cursor_read(&cursor, &last, sizeof last) && last.sh_type == SHT_STRTAB && !last.sh_addr &&
           last.sh_offset < image->file.size;
}

/* Whether anything but zeros follows the last byte that a header accounts for. */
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
    static const char *const prefixes[] = {".debug_", ".gdb_index", ".gnu_debugaltlink"};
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
    if (image->segments.count > MAX_OLD_HEADERS)
        return error_create("has more segments than Graft's limit of %d", MAX_OLD_HEADERS);
    if (image->sections.count > SHN_LORESERVE / 2)
        return error_create("has more sections than Graft's limit of %d", SHN_LORESERVE / 2);
    return NULL;
}

static void pad_to(byte_buffer *file, uint64_t size)
{
    buffer_extend(file, max_u64(size, file->count) - file->count);
}

static uint8_t *old_bytes_in_output(const struct layout *layout, const uint8_t *old_bytes, byte_buffer *file)
{
    return file->items + room_new_offset(&layout->room, (uint64_t)(old_bytes - layout->image->file.bytes));
}

static void cut_out_old_frames(const struct room *room, byte_buffer *file)
{
    size_t start = room_new_offset(room, room->cut_offset);
    file->count -= room->cut_size;
    memmove(file->items + start, file->items + start + room->cut_size, file->count - start);
}

static void copy_old_segments(const struct layout *layout, byte_buffer *file)
{
    const struct image *image = layout->image;
    const struct room *room = &layout->room;
    buffer_append(file, image->file.bytes, room->gap_offset);
    buffer_extend(file, room->gap_size);
    buffer_append(file, image->file.bytes + room->gap_offset, end_of_segments(image) - room->gap_offset);
    if (room->cut)
        cut_out_old_frames(room, file);
    pad_to(file, room->table_offset + (room->end - room->table_address));
    vector_for_each (patch, &layout->extension->patches)
        memcpy(old_bytes_in_output(layout, image_bytes(image, patch->address, patch->size).bytes, file), patch->bytes,
               patch->size);
}

/* Turns the old .bss into zeros in the file; binary/elf/interpreter.h says why. That needs its segment to come last in
 * the file. Linkers put it there, unless it has no bytes in the file, and then it gets a new offset. */
static void fill_old_bss(struct layout *layout, byte_buffer *file)
{
    const Elf64_Phdr *last = image_last_load(layout->image);
    uint64_t offset = last->p_filesz ? room_new_offset(&layout->room, last->p_offset)
                                     : file->count + (last->p_vaddr - file->count) % room_alignment(layout->image);
    if (last->p_filesz == last->p_memsz || offset + last->p_filesz < file->count)
        return;
    layout->filled = last;
    layout->filled_offset = offset;
    pad_to(file, offset + last->p_memsz);
}

static uint32_t segment_flags(const struct new_section *section)
{
    return PF_R | (section->flags & SHF_WRITE ? PF_W : 0U) | (section->flags & SHF_EXECINSTR ? PF_X : 0U);
}

static uint64_t end_of_new_segments(const struct layout *layout)
{
    return vector_last(&layout->segments)->p_vaddr + vector_last(&layout->segments)->p_memsz;
}

/* Adds `contents` to the last new segment, and returns their file offset. If `contents.bytes` is NULL, adds zeros. */
static uint64_t load_contents(struct layout *layout, struct span contents, bool is_in_file, byte_buffer *file)
{
    Elf64_Phdr *segment = vector_last(&layout->segments);
    uint64_t offset = segment->p_offset + (contents.address - segment->p_vaddr);
    segment->p_memsz = contents.address + contents.size - segment->p_vaddr;
    if (is_in_file) {
        pad_to(file, offset);
        buffer_append(file, contents.bytes, contents.bytes ? contents.size : 0);
        pad_to(file, offset + contents.size);
        segment->p_filesz = segment->p_memsz;
    }
    return offset;
}

static void note_section(struct layout *layout, const struct new_section *section, uint64_t offset)
{
    Elf64_Shdr header = {.sh_type = section->type,
                         .sh_flags = section->flags,
                         .sh_addr = section->contents.address,
                         .sh_offset = offset,
                         .sh_size = section->contents.size,
                         .sh_addralign = section->alignment};
    vector_push(&layout->sections, (struct placed_section){section->name, header});
}

/* Adds a section that only covers bytes, since `strip` drops those that no section covers. */
static void note_filler(struct layout *layout, const char *name, uint64_t address, uint64_t size, uint64_t offset)
{
    note_section(layout, &(struct new_section){name, SHT_PROGBITS, SHF_ALLOC, 1, {NULL, size, address}}, offset);
}

static Elf64_Phdr header_for(uint32_t type, struct span contents, uint64_t offset)
{
    Elf64_Phdr segment = segment_at(type, PF_R, offset, contents.address, 4);
    segment.p_filesz = segment.p_memsz = contents.size;
    return segment;
}

/* Pads the file so that `address` comes to lie `distance` above its offset, if that takes no more than MAX_PADDING. */
static bool pad_to_distance(uint64_t address, uint64_t distance, uint64_t alignment, byte_buffer *file)
{
    uint64_t offset = address - distance;
    if (offset % alignment || !in_range(offset, file->count, MAX_PADDING))
        return false;
    pad_to(file, offset);
    return true;
}

static struct error *start_segment(struct layout *layout, const struct new_section *section, byte_buffer *file)
{
    uint64_t address = section->contents.address;
    uint32_t flags = segment_flags(section);
    uint64_t alignment = flags & PF_X ? layout->extension->code_alignment : PAGE_BYTES;
    const struct section *text = image_section(layout->image, ".text");
    const Elf64_Phdr *first = image_segment(layout->image, PT_LOAD);
    /* perf finds source lines only in code that is as far from its place in the file as .text is. */
    if ((flags & PF_X) && text && layout->extension->debug_sections.count && layout->room.place != TABLE_IN_NEW_SEGMENT)
        pad_to_distance(address, text->header.sh_addr - room_new_offset(&layout->room, text->header.sh_offset),
                        alignment, file);
    if (flags == PF_R && layout->room.place == TABLE_IN_NEW_SEGMENT &&
        !pad_to_distance(address, first->p_vaddr - first->p_offset, alignment, file))
        return error_create("has no room for more program headers; relink it with -z separate-code --no-rosegment");
    buffer_align(file, alignment);
    vector_push(&layout->segments, segment_at(PT_LOAD, flags, file->count, address, alignment));
    return NULL;
}

/* Copies each piece that made room for the program headers: to its planned place if it slides, or else to the end of
 * the last new segment. */
static void move_pieces(struct layout *layout, byte_buffer *file)
{
    vector_for_each (piece, &layout->room.moved) {
        struct span contents = image_bytes(layout->image, piece->address, piece->size);
        if (piece->slides) {
            memcpy(file->items + piece->new_offset, contents.bytes, contents.size);
            continue;
        }
        contents.address = piece->new_address = align_up(end_of_new_segments(layout), 8) + piece->address % 8;
        piece->new_offset = load_contents(layout, contents, true, file);
    }
}

/* Adds a second build ID note, for a program that reads the old one by its address. The new ID goes into this one. It
 * lies in the front page if there is one, since a core dump holds only a file's first page. */
static void copy_build_id(struct layout *layout, const struct movable *old, byte_buffer *file)
{
    struct new_section note = {".note.gnu.build-id", SHT_NOTE, SHF_ALLOC, 4,
                               image_bytes(layout->image, old->address, old->size)};
    struct room *room = &layout->room;
    uint64_t offset = align_up(room->table_offset + (room->end - room->table_address), 4);
    if (room->place == TABLE_IN_FRONT && offset + old->size <= PAGE_BYTES) {
        note.contents.address = align_up(room->end, 4);
        room->end = note.contents.address + old->size;
        memcpy(file->items + offset, note.contents.bytes, old->size);
    } else {
        note.contents.address = align_up(end_of_new_segments(layout), 4);
        offset = load_contents(layout, note.contents, true, file);
    }
    note_section(layout, &note, offset);
    layout->build_id = header_for(PT_NOTE, note.contents, offset);
}

/* Appends to the new read-only segment what this module itself puts there: moved tables, a second build ID note, the
 * program headers if they fit nowhere else, and an interpreter's padding. */
static void finish_data_segment(struct layout *layout, byte_buffer *file)
{
    struct room *room = &layout->room;
    move_pieces(layout, file);
    if (layout->extension->movables->build_id->is_pinned)
        copy_build_id(layout, layout->extension->movables->build_id, file);
    if (room->place == TABLE_IN_NEW_SEGMENT) {
        room_place_fenced(room, vector_last(&layout->segments), end_of_new_segments(layout));
        load_contents(layout, (struct span){NULL, room->end - room->start, room->start}, true, file);
    }
    uint64_t end = end_of_new_segments(layout);
    struct span rest = {NULL, align_up(end, PAGE_BYTES) - end, end};
    if (image_may_be_interpreter(layout->image) && rest.size)
        note_filler(layout, ".graft.padding", end, rest.size, load_contents(layout, rest, true, file));
}

/* Extends a zeroed section down to the end of the new data, so that no other file can be mapped in between. */
static struct error *close_hole(const struct layout *layout, struct new_section *section)
{
    uint64_t start = align_up(end_of_new_segments(layout), PAGE_BYTES);
    if (start > section->contents.address)
        return error_create("its new data overlaps the runtime's memory; report this as a fault of Graft");
    section->contents.size += section->contents.address - start;
    section->contents.address = start;
    return NULL;
}

static struct error *add_new_segments(struct layout *layout, byte_buffer *file)
{
    const struct new_section *last = vector_last(&layout->extension->sections);
    uint32_t flags = 0;
    vector_for_each (next, &layout->extension->sections) {
        struct new_section section = *next;
        if (flags == PF_R && section.type == SHT_NOBITS)
            TRY(close_hole(layout, &section));
        if (flags != segment_flags(&section))
            TRY(start_segment(layout, &section, file));
        flags = segment_flags(&section);
        uint64_t offset = load_contents(layout, section.contents, section.type != SHT_NOBITS, file);
        if (layout->extension->discards_contents)
            discard_pages(section.contents.bytes, section.contents.size);
        note_section(layout, &section, offset);
        if (strcmp(section.name, ".eh_frame_hdr") == 0)
            layout->eh_frame_header = header_for(PT_GNU_EH_FRAME, section.contents, offset);
        if (section.type == SHT_NOTE && layout->has_note_header)
            layout->note = header_for(PT_NOTE, section.contents, offset);
        if (flags == PF_R && (next == last || segment_flags(next + 1) != PF_R))
            finish_data_segment(layout, file);
    }
    return NULL;
}

/* Covers the old headers with a section when the new ones lie in a front page. Code may still read them through
 * __ehdr_start, and through them the notes that follow. The rest of the front page is covered too, or patchelf would
 * put .dynamic there, where the loader cannot write to it. */
static void note_old_headers(struct layout *layout)
{
    const struct image *image = layout->image;
    uint64_t size = image->header.e_phoff + image->segments.count * sizeof(Elf64_Phdr);
    vector_for_each (piece, &layout->room.moved)
        if (in_range(piece->address, image->base + size, 8))
            size = piece->address + piece->size - image->base;
    uint64_t rest = image->base - layout->room.end;
    if (rest)
        note_filler(layout, ".graft.padding", layout->room.end, rest, PAGE_BYTES - rest);
    note_filler(layout, ".graft.old_headers", image->base, size, layout->room.gap_size);
}

/* Adds the sections for the fence and the program headers (binary/elf/room.h). Each half of the split segment so gets a
 * section with the segment's flags, since it may have no other. */
static void note_split(struct layout *layout)
{
    const struct room *room = &layout->room;
    bool is_code = room->segment != SIZE_MAX && (layout->image->segments.items[room->segment].p_flags & PF_X);
    struct new_section section = {".graft.fence",
                                  SHT_PROGBITS,
                                  SHF_ALLOC | (is_code ? SHF_EXECINSTR : 0),
                                  1,
                                  {NULL, room->split - room->start, room->start}};
    note_section(layout, &section, room->table_offset - (room->table_address - room->start));
    section.name = ".graft.headers";
    section.contents = (struct span){NULL, room->header_count * sizeof(Elf64_Phdr), room->table_address};
    note_section(layout, &section, room->table_offset);
}

/* Points .dynamic at the tables that have moved, and at the new DT_INIT. */
static void redirect_dynamic_tags(const struct layout *layout, byte_buffer *file)
{
    const struct image *image = layout->image;
    struct span table = image_segment_bytes(image, image_segment(image, PT_DYNAMIC));
    for (size_t i = 0; i < image->dynamic.count; i++) {
        Elf64_Dyn entry = image->dynamic.items[i];
        const struct piece *piece = room_piece_at(&layout->room, entry.d_un.d_ptr);
        if (piece && tag_is_movable(entry.d_tag))
            entry.d_un.d_ptr += piece->new_address - piece->address;
        if (entry.d_tag == DT_INIT && layout->extension->initializer)
            entry.d_un.d_ptr = layout->extension->initializer;
        memcpy(old_bytes_in_output(layout, table.bytes + i * sizeof entry, file), &entry, sizeof entry);
    }
}

static void write_headers(struct layout *layout, byte_buffer *file)
{
    const struct room *room = &layout->room;
    if (room->place == TABLE_IN_FRONT)
        note_old_headers(layout);
    if (room_is_fenced(room))
        note_split(layout);
    write_program_headers(layout, file);
    Elf64_Ehdr header = layout->image->header;
    header.e_entry = layout->extension->entry ? layout->extension->entry : header.e_entry;
    header.e_phoff = room->table_offset;
    header.e_phnum = (uint16_t)room->header_count;
    if (layout->image->sections.count) /* a table of the new sections alone would make `strip` drop all the rest */
        write_section_table(layout, &header, file);
    else
        header.e_shoff = header.e_shstrndx = 0;
    memcpy(file->items, &header, sizeof header);
}

/* Replaces the build ID with a hash of the new file, since the old ID would lead a debugger to the original's debug
 * file. The note is looked up in the finished bytes, as a debugger would do it. */
static struct error *write_build_id(byte_buffer *file)
{
    struct image output;
    TRY(image_open_memory("the rewritten file", buffer_span(file, 0), &output));
    struct span id = image_find_build_id(&output);
    if (id.size)
        build_id_compute(output.file, file->items + (id.bytes - file->items), id.size);
    image_close(&output);
    return NULL;
}

static size_t count_headers(const struct image *image, const struct extension *extension, bool has_note_header)
{
    size_t count = count_old_headers(extension->movables) + !image_segment(image, PT_GNU_EH_FRAME) +
                   extension->movables->build_id->is_pinned;
    uint32_t flags = 0;
    vector_for_each (section, &extension->sections) {
        count += flags != segment_flags(section);
        count += has_note_header && section->type == SHT_NOTE;
        flags = segment_flags(section);
    }
    return count;
}

/* The last place for the program headers suffers from `strip` (binary/elf/room.h). The new notes do without a header
 * of their own sooner than force the table there, since their section shows them too. */
static void make_room(struct layout *layout)
{
    const struct extension *extension = layout->extension;
    size_t header_count = count_headers(layout->image, extension, true);
    if (!extension->may_cut_old_frames || !room_init_with_cut(extension->movables, header_count, &layout->room))
        room_init(extension->movables, header_count, &layout->room);
    layout->has_note_header = layout->room.place != TABLE_IN_NEW_SEGMENT || !layout->image->sections.count;
    if (layout->has_note_header)
        return;
    room_deinit(&layout->room);
    room_init(extension->movables, count_headers(layout->image, extension, false), &layout->room);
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

static struct error *write_file(struct layout *layout, byte_buffer *file)
{
    copy_old_segments(layout, file);
    if (image_may_be_interpreter(layout->image))
        fill_old_bss(layout, file);
    TRY(add_new_segments(layout, file));
    redirect_dynamic_tags(layout, file);
    write_headers(layout, file);
    if (layout->extension->early_resolver)
        TRY(add_early_resolver(layout->extension->early_resolver, layout->extension->early_relocations, file));
    return write_build_id(file);
}

struct error *image_extend(const struct image *image, const struct extension *extension, byte_buffer *file)
{
    struct layout layout = {.image = image, .extension = extension};
    make_room(&layout);
    vector_reserve(file, estimate_size(image, extension));
    struct error *error = write_file(&layout, file);
    vector_deinit(&layout.segments);
    vector_deinit(&layout.sections);
    room_deinit(&layout.room);
    return error;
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
