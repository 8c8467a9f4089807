/* Tries each place for the program headers in the order of enum table_place. This only plans; extension.c writes. */
#include "binary/elf/room.h"

#include "base/numbers.h"

enum {
    LOWEST_MAPPABLE_ADDRESS = 0x10000,
    LARGEST_KEPT_ALIGNMENT = 2 << 20,
};

const struct piece *room_piece_at(const struct room *room, uint64_t address)
{
    vector_for_each (piece, &room->moved)
        if (in_range(address, piece->address, piece->size))
            return piece;
    return NULL;
}

uint64_t room_new_offset(const struct room *room, uint64_t offset)
{
    uint64_t removed = min_u64(offset - min_u64(offset, room->cut_offset), room->cut_size);
    return offset + (offset >= room->gap_offset ? room->gap_size : 0) - removed;
}

bool room_is_fenced(const struct room *room)
{
    return room->place == TABLE_IN_OLD_SEGMENT || room->place == TABLE_IN_NEW_SEGMENT;
}

static void start_attempt(struct room *room, enum table_place place, size_t header_count, size_t segment)
{
    room->place = place;
    room->moved.count = 0;
    room->header_count = header_count;
    room->gap_offset = room->gap_size = 0;
    room->start = room->split = room->table_offset = room->table_address = room->end = 0;
    room->segment = segment;
}

static void place_table(struct room *room, uint64_t offset, uint64_t address)
{
    room->table_offset = offset;
    room->start = room->table_address = address;
    room->end = address + room->header_count * sizeof(Elf64_Phdr);
}

void room_place_fenced(struct room *room, const Elf64_Phdr *segment, uint64_t start)
{
    uint64_t split = align_up(start + 1, _Alignof(Elf64_Phdr));
    uint64_t address = split + room->header_count * sizeof(Elf64_Phdr);
    place_table(room, segment->p_offset + (address - segment->p_vaddr), address);
    room->start = start;
    room->split = split;
}

/* Plans a move. A note or the interpreter's name slides to the room's end; a table is placed later, in the new
 * segment. */
static void plan_move(struct room *room, const struct movable *movable)
{
    struct piece piece = {movable->address, movable->size, .slides = !movable->is_table};
    if (piece.slides) {
        piece.new_address = room->end + (piece.address - room->end) % 8;
        piece.new_offset = room->table_offset + (piece.new_address - room->table_address);
        room->end = piece.new_address + piece.size;
    }
    vector_push(&room->moved, piece);
}

uint64_t room_alignment(const struct image *image)
{
    uint64_t size = PAGE_BYTES;
    vector_for_each (segment, &image->segments)
        while (segment->p_type == PT_LOAD && size < min_u64(segment->p_align, LARGEST_KEPT_ALIGNMENT))
            size *= 2;
    return size;
}

/* Checks that the table's segment can grow as far as the room's end. It may fill its last page in memory. If another
 * segment follows too closely in the file, plans a gap that pushes it back. */
static bool extend_segment(const struct image *image, struct room *room)
{
    const Elf64_Phdr *own = &image->segments.items[room->segment];
    uint64_t own_end = own->p_offset + own->p_filesz;
    if (room->end <= own->p_vaddr + own->p_filesz)
        return true;
    if (own->p_filesz != own->p_memsz || room->end > align_up(image->end, PAGE_BYTES))
        return false;
    vector_for_each (other, &image->segments) {
        if (other->p_type != PT_LOAD || other == own)
            continue;
        if ((other > own && other->p_vaddr < align_up(room->end, PAGE_BYTES)) ||
            (other->p_offset < own_end && other->p_offset + other->p_filesz > own_end))
            return false;
        if (other->p_offset >= own_end && other->p_offset < own->p_offset + (room->end - own->p_vaddr)) {
            room->gap_offset = own_end;
            room->gap_size = room_alignment(image);
        }
    }
    return room->end - (own->p_vaddr + own->p_filesz) <= room->gap_size || !room->gap_size;
}

/* Whether all that lies from `start` to the room's end has moved. Without sections, only zeros that align the next
 * movable are known to be unused. */
static bool is_vacated(const struct image *image, const struct room *room, uint64_t start)
{
    vector_for_each (section, &image->sections) {
        const Elf64_Shdr *header = &section->header;
        const struct piece *piece = room_piece_at(room, header->sh_addr);
        bool has_moved = piece && header->sh_addr + header->sh_size <= piece->address + piece->size;
        if (section_has_loaded_bytes(section) && !has_moved && header->sh_addr < room->end &&
            header->sh_addr + header->sh_size > start)
            return false;
    }
    for (uint64_t address = start; !image->sections.count && address < room->end; address++) {
        struct span byte = image_bytes(image, address, 1);
        if (byte.size && (*byte.bytes || address % 8 == 0) && !room_piece_at(room, address))
            return false;
    }
    return true;
}

/* Moves away the movables between `start` and the room's end, and returns whether the room is then free. Each one that
 * slides pushes that end further on. */
static bool clear_from(const struct movables *movables, uint64_t start, struct room *room)
{
    vector_for_each (movable, &movables->list) {
        if (movable->address < start || movable->address >= room->end)
            continue;
        if (movable->is_pinned)
            return false;
        plan_move(room, movable);
    }
    return extend_segment(movables->image, room) && is_vacated(movables->image, room, start);
}

static size_t find_header_segment(const struct image *image)
{
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_LOAD && in_range(image->header.e_phoff, segment->p_offset, segment->p_filesz))
            return (size_t)(segment - image->segments.items);
    return SIZE_MAX;
}

static bool grow_in_place(const struct movables *movables, size_t header_count, struct room *room)
{
    const struct image *image = movables->image;
    start_attempt(room, TABLE_IN_PLACE, header_count, find_header_segment(image));
    if (room->segment == SIZE_MAX)
        return false;
    const Elf64_Phdr *segment = &image->segments.items[room->segment];
    place_table(room, image->header.e_phoff, segment->p_vaddr + (image->header.e_phoff - segment->p_offset));
    return clear_from(movables, room->table_address + image->segments.count * sizeof(Elf64_Phdr), room);
}

static bool add_front_page(const struct movables *movables, size_t header_count, struct room *room)
{
    const struct image *image = movables->image;
    const Elf64_Phdr *first = image_segment(image, PT_LOAD);
    if (image_is_position_independent(image) || first->p_vaddr - first->p_offset != image->base ||
        image->base < LOWEST_MAPPABLE_ADDRESS + PAGE_BYTES)
        return false;
    start_attempt(room, TABLE_IN_FRONT, header_count, (size_t)(first - image->segments.items));
    room->gap_size = PAGE_BYTES;
    place_table(room, sizeof(Elf64_Ehdr), image->base - PAGE_BYTES + sizeof(Elf64_Ehdr));
    vector_for_each (movable, &movables->list)
        if (!movable->is_table && !movable->is_pinned && movable->address < image->base + PAGE_BYTES &&
            room->end + movable->size + 8 <= image->base)
            plan_move(room, movable);
    return room->end <= image->base;
}

static bool leave_unloaded(const struct image *image, size_t header_count, struct room *room)
{
    start_attempt(room, TABLE_UNLOADED, header_count, SIZE_MAX);
    place_table(room, sizeof(Elf64_Ehdr), 0);
    room->gap_size = align_up(room->table_offset + room->end, room_alignment(image));
    return find_header_segment(image) == SIZE_MAX;
}

static bool split_at(const struct movables *movables, size_t header_count, const Elf64_Phdr *segment, uint64_t start,
                     struct room *room)
{
    start_attempt(room, TABLE_IN_OLD_SEGMENT, header_count + 1, (size_t)(segment - movables->image->segments.items));
    room_place_fenced(room, segment, start);
    return clear_from(movables, start, room);
}

/* Tries each old segment that has these flags, and is as far from its file offset as the first segment is. */
static bool split_old_segment(const struct movables *movables, size_t header_count, uint32_t flags, struct room *room)
{
    const Elf64_Phdr *first = image_segment(movables->image, PT_LOAD);
    vector_for_each (segment, &movables->image->segments) {
        if (segment->p_type != PT_LOAD || segment->p_flags != flags || !segment->p_filesz ||
            segment->p_vaddr - segment->p_offset != first->p_vaddr - first->p_offset)
            continue;
        vector_for_each (movable, &movables->list)
            if (in_range(movable->address, segment->p_vaddr, segment->p_filesz) &&
                split_at(movables, header_count, segment, movable->address, room))
                return true;
        if (split_at(movables, header_count, segment, segment->p_vaddr + segment->p_filesz, room))
            return true;
    }
    return false;
}

void room_init(const struct movables *movables, size_t header_count, struct room *room)
{
    *room = (struct room){0};
    if (!grow_in_place(movables, header_count, room) && !add_front_page(movables, header_count, room) &&
        !leave_unloaded(movables->image, header_count, room) &&
        !split_old_segment(movables, header_count, PF_R, room) &&
        !split_old_segment(movables, header_count, PF_R | PF_X, room))
        start_attempt(room, TABLE_IN_NEW_SEGMENT, header_count + 1, SIZE_MAX);
}

/* Only whole pages are removed, so that all behind them stays aligned. The table of program headers must lie before
 * them, since it has to keep its distance from the ELF header. */
bool room_init_with_cut(const struct movables *movables, size_t header_count, struct room *room)
{
    const struct old_frames *frames = movables->frames;
    uint64_t size = frames->size - frames->size % room_alignment(movables->image);
    if (!size || frames->is_pinned)
        return false;
    uint64_t before = frames->address - frames->segment->p_vaddr;
    bool splits = before && before + frames->size < frames->segment->p_filesz;
    room_init(movables, header_count + splits, room);
    if ((room->place != TABLE_IN_PLACE && room->place != TABLE_IN_FRONT) || room->end > frames->address) {
        room_deinit(room);
        return false;
    }
    room->cut = frames;
    room->cut_offset = frames->segment->p_offset + before;
    room->cut_size = size;
    return true;
}

void room_deinit(struct room *room)
{
    vector_deinit(&room->moved);
}
