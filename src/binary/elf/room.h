/* Finds room for a larger program header table.
 *
 * New segments need headers. Reusing an existing header, such as a PT_NOTE, would break whatever reads it, so the table
 * has to grow. Its place must suit three kinds of reader. Programs, qemu and kernels before 5.18 look for it in memory
 * at the ELF header's address plus e_phoff, so it must be as far from that header in memory as in the file. GNU strip
 * lays the file out anew, and can put the table only at the start of a segment, right behind the previous segment's
 * bytes. eu-strip leaves it where it is, but clears all that no section covers. Each place in enum table_place meets
 * these needs, and the first that has room is taken.
 *
 * A table that splits a segment is laid out for both tools:
 *
 *     ... | fence | spare | table | ...
 *                 ^ the second segment starts here
 *
 * The fence is a section of a few bytes that aligns the end of the first segment. GNU strip writes its own table into
 * the spare room. A section covers the table itself. */
#pragma once

#include "binary/elf/movables.h"

enum table_place {
    /* The table grows where it is. The interpreter's name and the notes slide along behind it, which keeps the build ID
     * in the first page. A loader's table that is in the way moves to the new read-only segment. */
    TABLE_IN_PLACE,
    /* The table and the notes go into an added page below a file at a fixed address. */
    TABLE_IN_FRONT,
    /* The file does not load its program headers, so they go in front of its segments and stay unloaded. */
    TABLE_UNLOADED,
    /* The table splits a read-only segment. It lies over movables, or in the rest of the segment's last page. */
    TABLE_IN_OLD_SEGMENT,
    /* The table follows the new read-only data. The file is padded to keep the table's distance from the ELF header,
     * and `strip` may take that padding out. */
    TABLE_IN_NEW_SEGMENT,
};

/* A movable (binary/elf/movables.h) that does move, and where to. */
struct piece {
    uint64_t address;
    uint64_t size;
    uint64_t new_address;
    uint64_t new_offset;
    bool slides; /* it goes right behind the table; otherwise into the new read-only segment */
};

/* The plan for the program header table: where it goes, and what moves out of its way. */
struct room {
    enum table_place place;
    VECTOR(struct piece) moved;
    size_t header_count;
    uint64_t gap_offset; /* `gap_size` bytes are inserted at this offset of the old file */
    uint64_t gap_size;
    const struct old_frames *cut; /* the old frames, if they are cut out; else NULL */
    uint64_t cut_offset;          /* `cut_size` bytes are removed at this offset of the old file */
    uint64_t cut_size;
    uint64_t start;         /* the address of the fence, if there is one */
    uint64_t split;         /* the address of the spare room, where the second segment starts */
    uint64_t table_offset;  /* of the program headers, in the new file */
    uint64_t table_address; /* of the program headers, in memory */
    uint64_t end;           /* the address just past the headers and the pieces that slid */
    size_t segment;         /* the index of the old segment that holds the headers, or SIZE_MAX */
};

/* Plans room for `header_count` headers, and for one more if a segment is split. The caller places the pieces that do
 * not slide, and a table that goes into the new segment. */
void room_init(const struct movables *movables, size_t header_count, struct room *room);

/* As room_init, but also plans to cut the old frames out, which splits their segment. Returns false if that is not
 * possible; there is then nothing to free. */
bool room_init_with_cut(const struct movables *movables, size_t header_count, struct room *room);

void room_deinit(struct room *room);

/* Puts the fence at `start` in `segment`, and the spare room and the table behind it. */
void room_place_fenced(struct room *room, const Elf64_Phdr *segment, uint64_t start);

/* Whether the table splits a segment, and so has a fence. */
bool room_is_fenced(const struct room *room);

/* A segment stays aligned if its offset changes by a multiple of this. */
uint64_t room_alignment(const struct image *image);

/* The moved piece that holds `address`, or NULL. */
const struct piece *room_piece_at(const struct room *room, uint64_t address);

/* Where a byte of the old file lies in the new one, unless it is in a moved piece. */
uint64_t room_new_offset(const struct room *room, uint64_t offset);
