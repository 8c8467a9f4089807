/* Makes room for more program headers, where they are.
 *
 * Headers at the end of the file break `strip`, and taking over an existing header breaks its owner. So the table
 * grows in place. What follows it is reached only through program headers or .dynamic, and can move: the
 * interpreter's name and the notes slide along, which keeps the build ID in the first page, and a table that is in
 * the way goes to the new segment. Where something else is in the way, as in a static program, a file at a fixed
 * address gets one more page in front, for the headers and the notes. */
#pragma once

#include "elf/image.h"

struct piece {
    uint64_t address;
    uint64_t size;
    uint64_t new_address;
    uint64_t new_offset;
    bool slides;
};

struct room {
    VECTOR(struct piece) moved;
    uint64_t front_size;    /* bytes added before the file: zero, or a page */
    uint64_t table_offset;  /* of the program headers, in the new file */
    uint64_t table_address; /* and in memory */
    uint64_t end;           /* the address just past the headers and what slid */
    size_t segment;         /* the index of the one that holds the headers */
};

/* Plans room for `header_count` headers in all. The file's own code and data refer to nothing between the headers
 * and `first_reference`. Pieces that do not slide are left for the caller to place. */
struct error *room_init(const struct image *image, size_t header_count, uint64_t first_reference, struct room *room);
void room_deinit(struct room *room);

/* The moved piece that holds `address`, or NULL. */
const struct piece *room_piece_at(const struct room *room, uint64_t address);

/* Whether a dynamic tag gives the address of a table that may move. */
bool room_may_move_tag(int64_t tag);
