/* Writes the program headers of an extended file: the old ones in their order, with the new segments behind the last
 * old PT_LOAD. */
#include "base/numbers.h"
#include "binary/elf/layout.h"

#include <string.h>

typedef VECTOR(Elf64_Phdr) segment_vector;

/* Moves the segment's start to `address`, up or down, and leaves its end. */
static void set_start(Elf64_Phdr *segment, uint64_t address)
{
    uint64_t distance = address - segment->p_vaddr;
    segment->p_offset += distance;
    segment->p_vaddr += distance;
    segment->p_paddr += distance;
    segment->p_filesz -= distance;
    segment->p_memsz -= distance;
}

/* An old PT_LOAD as it is in the new file: at its new offset, and grown if it holds the program headers. */
static Elf64_Phdr updated_load(const struct layout *layout, const Elf64_Phdr *old)
{
    const struct room *room = &layout->room;
    Elf64_Phdr segment = *old;
    segment.p_offset = room_new_offset(room, old->p_offset);
    if (old == layout->filled) {
        segment.p_offset = layout->filled_offset;
        segment.p_filesz = segment.p_memsz;
    }
    if ((segment.p_vaddr - segment.p_offset) % PAGE_BYTES == 0) /* ld -N states less, which lets `strip` misplace it */
        segment.p_align = max_u64(segment.p_align, PAGE_BYTES);
    if (room->gap_size && (segment.p_align > room->gap_size || room->place == TABLE_IN_FRONT))
        segment.p_align = room->gap_size; /* no larger alignment holds for the new offsets */
    if ((size_t)(old - layout->image->segments.items) != room->segment)
        return segment;
    if (room->place == TABLE_IN_FRONT)
        set_start(&segment, room->table_address - room->table_offset);
    segment.p_filesz = max_u64(segment.p_filesz, room->end - segment.p_vaddr);
    segment.p_memsz = max_u64(segment.p_memsz, segment.p_filesz);
    return segment;
}

/* Adds a PT_LOAD to the table, as two if the program headers split it. */
static void add_load(const struct room *room, Elf64_Phdr segment, segment_vector *table)
{
    if (room_is_fenced(room) && in_range(room->table_address, segment.p_vaddr, segment.p_filesz)) {
        Elf64_Phdr before = segment;
        before.p_filesz = before.p_memsz = room->split - segment.p_vaddr;
        vector_push(table, before);
        set_start(&segment, room->split);
    }
    vector_push(table, segment);
}

/* Adds what is left of the PT_LOAD that held the old frames: the bytes before them, and those behind them. */
static void add_load_around_cut(const struct room *room, Elf64_Phdr segment, segment_vector *table)
{
    Elf64_Phdr before = segment;
    before.p_filesz = before.p_memsz = room->cut->address - segment.p_vaddr;
    if (before.p_filesz)
        vector_push(table, before);
    set_start(&segment, room->cut->address + room->cut->size);
    segment.p_offset -= room->cut_size;
    if (segment.p_filesz)
        vector_push(table, segment);
}

/* An old header other than PT_LOAD, pointed at where its contents now lie. */
static Elf64_Phdr updated_other(const struct layout *layout, Elf64_Phdr segment)
{
    const struct room *room = &layout->room;
    const struct piece *piece = segment.p_filesz ? room_piece_at(room, segment.p_vaddr) : NULL;
    if (segment.p_type == PT_GNU_EH_FRAME)
        return layout->eh_frame_header;
    if (segment.p_type == PT_PHDR) {
        segment = segment_at(PT_PHDR, segment.p_flags, room->table_offset, room->table_address, segment.p_align);
        segment.p_filesz = segment.p_memsz = room->header_count * sizeof segment;
    } else if (piece) {
        segment.p_offset = piece->new_offset + (segment.p_vaddr - piece->address);
        segment.p_paddr = segment.p_vaddr += piece->new_address - piece->address;
    } else if (segment.p_type != PT_GNU_STACK) {
        segment.p_offset = room_new_offset(room, segment.p_offset);
    }
    return segment;
}

/* Whether this is a PT_NOTE that must stop covering the old build ID, which is pinned and so keeps the old value. That
 * is possible only if the note is a section of its own, since `strip` rebuilds segments from whole sections. */
static bool loses_build_id(const struct movables *movables, const Elf64_Phdr *segment)
{
    const struct movable *note = movables->build_id;
    bool is_apart = !movables->image->sections.count;
    vector_for_each (section, &movables->image->sections)
        is_apart |= section->header.sh_addr == note->address && section->header.sh_size == note->size;
    return segment->p_type == PT_NOTE && note->is_pinned && is_apart &&
           in_range(note->address, segment->p_vaddr, segment->p_filesz);
}

/* Adds headers for the notes before and behind `gap`, where there are any. */
static void add_notes_around(Elf64_Phdr segment, const struct movable *gap, segment_vector *table)
{
    Elf64_Phdr before = segment;
    uint64_t end = align_up(gap->address + gap->size, 4);
    before.p_filesz = before.p_memsz = gap->address - segment.p_vaddr;
    if (before.p_filesz)
        vector_push(table, before);
    if (end >= segment.p_vaddr + segment.p_filesz)
        return;
    set_start(&segment, end);
    vector_push(table, segment);
}

size_t count_old_headers(const struct movables *movables)
{
    segment_vector table = {0};
    vector_for_each (segment, &movables->image->segments) {
        if (loses_build_id(movables, segment))
            add_notes_around(*segment, movables->build_id, &table);
        else
            vector_push(&table, *segment);
    }
    size_t count = table.count;
    vector_deinit(&table);
    return count;
}

void write_program_headers(const struct layout *layout, byte_buffer *file)
{
    const struct image *image = layout->image;
    const struct movables *movables = layout->extension->movables;
    const Elf64_Phdr *first_note = image_segment(image, PT_NOTE);
    const Elf64_Phdr *last_load = image_last_load(image);
    segment_vector table = {0};
    vector_for_each (segment, &image->segments) {
        if (segment == first_note && layout->build_id.p_type) /* readers take the first ID that they find */
            vector_push(&table, layout->build_id);
        if (layout->room.cut && segment == layout->room.cut->segment)
            add_load_around_cut(&layout->room, updated_load(layout, segment), &table);
        else if (segment->p_type == PT_LOAD)
            add_load(&layout->room, updated_load(layout, segment), &table);
        else if (loses_build_id(movables, segment))
            add_notes_around(updated_other(layout, *segment), movables->build_id, &table);
        else
            vector_push(&table, updated_other(layout, *segment));
        for (size_t i = 0; segment == last_load && i < layout->segments.count; i++)
            add_load(&layout->room, layout->segments.items[i], &table);
    }
    if (!first_note && layout->build_id.p_type)
        vector_push(&table, layout->build_id);
    if (!image_segment(image, PT_GNU_EH_FRAME))
        vector_push(&table, layout->eh_frame_header);
    if (layout->note.p_type)
        vector_push(&table, layout->note);
    if (table.items)
        memcpy(file->items + layout->room.table_offset, table.items,
               min_u64(table.count, layout->room.header_count) * sizeof *table.items);
    vector_deinit(&table);
}
