/* Starts with every branch short, and lengthens those that do not reach until all do. */
#include "rewrite/emit/relax.h"

/* One branch growing can push the next out of reach, and so on down a chain. Past this many rounds the branches
 * that are close to their limit are given up too, to keep the time linear. */
enum {
    PATIENT_ROUNDS = 16
};

uint32_t relax_piece_end(const struct relax_piece *piece)
{
    return piece->offset + piece->fixed_size + (piece->is_short ? piece->short_size : piece->long_size);
}

static uint32_t assign_offsets(struct relax_piece *pieces, size_t count)
{
    uint32_t size = 0;
    for (size_t i = 0; i < count; i++) {
        pieces[i].offset = size;
        size = relax_piece_end(&pieces[i]);
    }
    return size;
}

/* Branches start short and only ever grow, so this ends. */
uint32_t relax(struct relax_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pieces[i].is_short = pieces[i].long_size && pieces[i].target != NO_INDEX;
    for (uint32_t round = 0;; round++) {
        uint32_t size = assign_offsets(pieces, count);
        bool grew = false;
        for (size_t i = 0; i < count; i++) {
            if (!pieces[i].is_short)
                continue;
            int64_t distance = (int64_t)pieces[pieces[i].target].offset - relax_piece_end(&pieces[i]);
            pieces[i].is_short = fits_i8(round == PATIENT_ROUNDS ? distance * 3 : distance);
            grew |= !pieces[i].is_short;
        }
        if (!grew)
            return size;
    }
}
