/* Looks up FDEs in both files as libgcc does: by a binary search of the index, and then by parsing the one record. */
#include "binary/cfi/index.h"
#include "rewrite/emit/inspection.h"

#include <string.h>

struct unwinder {
    const struct image *image;
    struct cfi_index index;
};

struct found_fde {
    struct cfi_cie cie;
    struct cfi_fde fde;
};

static bool unwinder_init(const struct image *image, struct unwinder *unwinder)
{
    unwinder->image = image;
    return cfi_index_init(image_segment_bytes(image, image_segment(image, PT_GNU_EH_FRAME)), &unwinder->index);
}

static bool read_fde(const struct image *image, const struct cfi_index_entry *entry, struct found_fde *record)
{
    struct cursor at_fde = image_cursor(image, entry->record);
    struct cfi_record fde = cfi_next_record(&at_fde);
    struct cursor at_cie = image_cursor(image, fde.cie_address);
    struct cfi_record cie = cfi_next_record(&at_cie);
    return fde.kind == CFI_RECORD_FDE && cfi_parse_cie(&cie, &record->cie) &&
           cfi_parse_fde(&fde, &record->cie, &record->fde);
}

static bool look_up(const struct unwinder *unwinder, uint64_t address, struct found_fde *record)
{
    const struct cfi_index_entry *entry = vector_floor(&unwinder->index.entries, address);
    return entry && read_fde(unwinder->image, entry, record) && in_range(address, record->fde.start, record->fde.size);
}

/* Compares two lists of CFI instructions. Zero bytes at the end of either are padding. */
static bool programs_equal(struct span a, struct span b)
{
    size_t common = min_u64(a.size, b.size);
    struct span longer = a.size > b.size ? a : b;
    for (size_t i = common; i < longer.size; i++)
        if (longer.bytes[i])
            return false;
    return !common || memcmp(a.bytes, b.bytes, common) == 0;
}

/* Exception tables are compared only by address. They lie in the original's data, which inspection.c checks. */
static bool fdes_equal(const struct found_fde *a, const struct found_fde *b)
{
    return a->fde.start == b->fde.start && a->fde.size == b->fde.size && a->fde.lsda == b->fde.lsda &&
           a->cie.personality == b->cie.personality &&
           a->cie.personality_is_indirect == b->cie.personality_is_indirect &&
           a->cie.code_alignment == b->cie.code_alignment && a->cie.data_alignment == b->cie.data_alignment &&
           a->cie.return_register == b->cie.return_register && a->cie.is_signal_frame == b->cie.is_signal_frame &&
           programs_equal(a->cie.instructions, b->cie.instructions) &&
           programs_equal(a->fde.instructions, b->fde.instructions);
}

static struct finding expect_fde(const struct unwinder *new, const struct found_fde *expected)
{
    struct found_fde found;
    if (!look_up(new, expected->fde.start, &found))
        return (struct finding){"an FDE is lost", expected->fde.start};
    return (struct finding){fdes_equal(expected, &found) ? NULL : "an FDE has changed", expected->fde.start};
}

/* Looks up each old FDE in the output. That includes those which the old index leaves out, since debuggers find them
 * too. Of several with the same start, only the first counts. */
static struct finding find_lost_fde(const struct inspection *inspection, const struct unwinder *old,
                                    const struct unwinder *new)
{
    struct finding finding = {0};
    struct found_fde record;
    vector_for_each (entry, &old->index.entries) {
        bool is_first = entry == old->index.entries.items || entry[-1].start != entry->start;
        if (!finding.what && is_first && read_fde(old->image, entry, &record) && record.fde.start && record.fde.size)
            finding = expect_fde(new, &record);
    }
    const struct cfi_table *table = &inspection->eh_frame;
    vector_for_each (entry, &table->entries) {
        const struct cfi_index_entry *listed = vector_floor(&old->index.entries, entry->fde.start);
        bool is_first = entry == table->entries.items || entry[-1].fde.start != entry->fde.start;
        if (!finding.what && is_first && !(listed && listed->start == entry->fde.start))
            finding = expect_fde(new, &(struct found_fde){*cfi_entry_cie(table, entry), entry->fde});
    }
    return finding;
}

static bool is_old_start(const struct inspection *inspection, uint64_t address)
{
    const struct cfi_entry *entry = vector_floor(&inspection->eh_frame.entries, address);
    return entry && entry->fde.start == address;
}

/* Checks that the new index is sorted, and that no new FDE overlaps another. An FDE that starts inside another hides
 * the rest of that one from the search. */
static struct finding find_new_overlap(const struct inspection *inspection, const struct unwinder *new)
{
    struct cfi_fde previous = {0};
    vector_for_each (entry, &new->index.entries) {
        struct found_fde record;
        if (!read_fde(new->image, entry, &record) || record.fde.start != entry->start || entry->start <= previous.start)
            return (struct finding){"the index of the FDEs is wrong", entry->start};
        if (in_range(entry->start, previous.start, previous.size) &&
            !(is_old_start(inspection, entry->start) && is_old_start(inspection, previous.start)))
            return (struct finding){"an FDE overlaps another", entry->start};
        previous = record.fde;
    }
    return (struct finding){0};
}

struct finding inspect_fdes(const struct inspection *inspection)
{
    struct unwinder old;
    struct unwinder new;
    struct finding finding = {"the index of the FDEs is wrong"};
    unwinder_init(inspection->original, &old); /* a static program may have no index */
    if (unwinder_init(inspection->output, &new))
        finding = find_new_overlap(inspection, &new);
    if (!finding.what)
        finding = find_lost_fde(inspection, &old, &new);
    cfi_index_deinit(&old.index);
    cfi_index_deinit(&new.index);
    return finding;
}
