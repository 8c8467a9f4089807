#include "elf/room.h"

#include "base/numbers.h"

enum {
    LOWEST_MAPPABLE_ADDRESS = 0x10000
};

static const struct movable_table {
    int64_t address_tag;
    int64_t size_tag;
} movable_tables[] = {
    {DT_HASH, DT_NULL},   {DT_GNU_HASH, DT_NULL}, {DT_SYMTAB, DT_NULL}, {DT_STRTAB, DT_STRSZ},    {DT_VERSYM, DT_NULL},
    {DT_VERDEF, DT_NULL}, {DT_VERNEED, DT_NULL},  {DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}, {DT_RELR, DT_RELRSZ},
};

typedef VECTOR(struct piece) piece_vector;

bool room_may_move_tag(int64_t tag)
{
    for (size_t i = 0; i < COUNT_OF(movable_tables); i++)
        if (movable_tables[i].address_tag == tag)
            return true;
    return false;
}

static bool is_loaded(const struct section *section)
{
    return (section->header.sh_flags & SHF_ALLOC) && section->header.sh_type != SHT_NOBITS && section->header.sh_size;
}

/* .dynamic gives no size for some tables. Without sections, such a table reaches to the next one. */
static uint64_t measure_table(const struct image *image, uint64_t address)
{
    vector_for_each (section, &image->sections)
        if (is_loaded(section) && section->header.sh_addr == address)
            return section->header.sh_size;
    uint64_t next = UINT64_MAX;
    vector_for_each (entry, &image->dynamic)
        if (room_may_move_tag(entry->d_tag) && entry->d_un.d_ptr > address)
            next = min_u64(next, entry->d_un.d_ptr);
    return next == UINT64_MAX ? 0 : next - address;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->address != b->address ? compare_u64(a->address, b->address) : compare_u64(b->size, a->size);
}

static void find_pieces(const struct image *image, piece_vector *pieces)
{
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_INTERP || segment->p_type == PT_NOTE || segment->p_type == PT_GNU_PROPERTY)
            vector_push(pieces, (struct piece){.address = segment->p_vaddr, .size = segment->p_filesz, .slides = true});
    for (size_t i = 0; i < COUNT_OF(movable_tables); i++) {
        uint64_t address = image_dynamic_value(image, movable_tables[i].address_tag);
        int64_t size_tag = movable_tables[i].size_tag;
        uint64_t size = size_tag == DT_NULL ? measure_table(image, address) : image_dynamic_value(image, size_tag);
        if (address)
            vector_push(pieces, (struct piece){.address = address, .size = size});
    }
    vector_sort(pieces, compare_pieces);
}

const struct piece *room_piece_at(const struct room *room, uint64_t address)
{
    vector_for_each (piece, &room->moved)
        if (in_range(address, piece->address, piece->size))
            return piece;
    return NULL;
}

static void move_piece(const struct image *image, struct room *room, struct piece piece)
{
    if (room_piece_at(room, piece.address) || !image_bytes(image, piece.address, piece.size).size)
        return;
    if (piece.slides) {
        piece.new_address = room->end + (piece.address - room->end) % 8;
        piece.new_offset = room->table_offset + (piece.new_address - room->table_address);
        room->end = piece.new_address + piece.size;
    }
    vector_push(&room->moved, piece);
}

/* Whether the headers' segment may grow to `end`, in memory and in the file. */
static bool segment_can_reach(const struct image *image, const Elf64_Phdr *own, uint64_t end)
{
    if (end <= own->p_vaddr + own->p_filesz)
        return true;
    uint64_t end_offset = own->p_offset + (end - own->p_vaddr);
    vector_for_each (other, &image->segments)
        if (other->p_type == PT_LOAD && other > own &&
            (other->p_vaddr < align_up(end, PAGE_BYTES) ||
             (other->p_offset > own->p_offset && other->p_offset < end_offset)))
            return false;
    return own->p_filesz == own->p_memsz;
}

static bool only_pieces_between(const struct image *image, const struct room *room, uint64_t start, uint64_t end)
{
    vector_for_each (section, &image->sections)
        if (is_loaded(section) && in_range(section->header.sh_addr, start, end - start) &&
            !room_piece_at(room, section->header.sh_addr))
            return false;
    for (uint64_t address = start; !image->sections.count && address < end; address++) {
        struct cursor byte = image_cursor(image, address);
        if (cursor_u8(&byte) && !room_piece_at(room, address))
            return false;
    }
    return true;
}

static bool grow_in_place(const struct image *image, const piece_vector *pieces, size_t header_count,
                          uint64_t first_reference, struct room *room)
{
    const Elf64_Phdr *segment = &image->segments.items[room->segment];
    room->table_offset = image->header.e_phoff;
    room->table_address = segment->p_vaddr + (room->table_offset - segment->p_offset);
    room->end = room->table_address + header_count * sizeof(Elf64_Phdr);
    uint64_t old_end = room->table_address + image->segments.count * sizeof(Elf64_Phdr);
    vector_for_each (piece, pieces)
        if (piece->address >= old_end && piece->address < room->end)
            move_piece(image, room, *piece);
    return room->end <= first_reference && segment_can_reach(image, segment, room->end) &&
           only_pieces_between(image, room, old_end, room->end);
}

static bool add_front_page(const struct image *image, const piece_vector *pieces, size_t header_count,
                           struct room *room)
{
    const Elf64_Phdr *segment = &image->segments.items[room->segment];
    if (image_is_position_independent(image) || segment->p_offset || segment->p_vaddr != image->base ||
        image->base < LOWEST_MAPPABLE_ADDRESS + PAGE_BYTES)
        return false;
    room->moved.count = 0;
    room->front_size = PAGE_BYTES;
    room->table_offset = sizeof(Elf64_Ehdr);
    room->table_address = image->base - PAGE_BYTES + room->table_offset;
    room->end = room->table_address + header_count * sizeof(Elf64_Phdr);
    vector_for_each (piece, pieces)
        if (piece->slides && piece->address < image->base + PAGE_BYTES && room->end + piece->size + 8 <= image->base)
            move_piece(image, room, *piece);
    return room->end <= image->base;
}

static bool find_header_segment(const struct image *image, size_t *index)
{
    for (*index = 0; *index < image->segments.count; ++*index) {
        const Elf64_Phdr *segment = &image->segments.items[*index];
        if (segment->p_type == PT_LOAD && in_range(image->header.e_phoff, segment->p_offset, segment->p_filesz))
            return true;
    }
    return false;
}

struct error *room_init(const struct image *image, size_t header_count, uint64_t first_reference, struct room *room)
{
    *room = (struct room){0};
    piece_vector pieces = {0};
    find_pieces(image, &pieces);
    bool found = header_count < PN_XNUM && find_header_segment(image, &room->segment) &&
                 (grow_in_place(image, &pieces, header_count, first_reference, room) ||
                  add_front_page(image, &pieces, header_count, room));
    vector_deinit(&pieces);
    if (found)
        return NULL;
    room_deinit(room);
    return error_create("has no room for more program headers; relink it with -z separate-code");
}

void room_deinit(struct room *room)
{
    vector_deinit(&room->moved);
}
