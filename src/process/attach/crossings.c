/* Finds crossings by decoding the ranges that the address map marks as unchanged copies of original code. */
#include "process/attach/crossings.h"

#include "base/numbers.h"
#include "binary/x86/decode.h"

struct finder {
    const struct image *rewritten;
    uint64_t bias;
    crossing_vector *crossings;
    size_t straight_from; /* the index of the first crossing since the last probe or transfer of control */
};

/* Adds a crossing for each straight-line piece of a copied range. The pieces that lead straight to an indirect jump
 * are taken back, since after a load from a cloned jump table, registers hold addresses in the copy. If a piece's
 * last instruction falls through, the address behind it is included, whatever probe or jump the copy has there. */
static void add_range(struct finder *finder, const struct origin_range *range)
{
    struct span code = image_bytes(finder->rewritten, range->address, range->size);
    uint64_t end = range->address + range->size;
    uint64_t start = range->address;
    struct x86_outline outline;
    for (uint64_t address = start; address < end && x86_decode_outline(code, address, &outline);) {
        address = x86_end(&outline);
        bool runs_on = outline.flow == X86_NEXT;
        if (runs_on && address < end)
            continue;
        vector_push(finder->crossings,
                    (struct crossing){finder->bias + start, finder->bias + range->original + (start - range->address),
                                      address - start + runs_on});
        if (outline.flow == X86_INDIRECT_JUMP)
            finder->crossings->count = finder->straight_from;
        if (!runs_on)
            finder->straight_from = finder->crossings->count;
        start = address;
    }
}

struct error *crossings_find(const struct image *rewritten, uint64_t bias, crossing_vector *crossings)
{
    struct finder finder = {rewritten, bias, crossings, 0};
    struct origin_header header;
    origin_range_vector ranges = {0};
    struct error *error = image_read_origin(rewritten, &header, &ranges);
    vector_for_each (range, &ranges) {
        if (range->is_copy)
            add_range(&finder, range);
        else
            finder.straight_from = crossings->count;
    }
    vector_deinit(&ranges);
    return error;
}

uint64_t crossing_into_copy(const crossing_vector *crossings, uint64_t original)
{
    vector_for_each (crossing, crossings)
        if (in_range(original, crossing->original, crossing->size))
            return crossing->copy + (original - crossing->original);
    return 0;
}

uint64_t crossing_into_original(const crossing_vector *crossings, uint64_t copy)
{
    const struct crossing *crossing = vector_floor(crossings, copy);
    return crossing && copy - crossing->copy < crossing->size ? crossing->original + (copy - crossing->copy) : 0;
}
