/* Holds .eh_frame against its index and the file's relocations, and then has binary/cfi/table.h parse it. */
#include "rewrite/program/frames.h"

#include "base/numbers.h"
#include "binary/cfi/index.h"
#include "binary/cfi/search.h"

/* Without a section header nothing gives the size, and there may be no terminator. So the section ends with the last
 * record that the index lists, if it lists any. */
static struct span find_without_section(const struct image *image, const struct cfi_index *index)
{
    uint64_t address = index->section_address;
    vector_for_each (segment, &image->segments)
        if (!address && !image->sections.count && segment->p_type == PT_LOAD)
            address = cfi_search_section(image_segment_bytes(image, segment));
    if (!address)
        return (struct span){0};
    struct cursor section = image_cursor(image, address);
    struct cursor last = cursor_at(section.span, max_u64(cfi_index_last_record(index), address));
    cfi_next_record(&last);
    return cursor_take(&section, index->entries.count ? cursor_address(&last) - address : cursor_remaining(&section));
}

static struct error *read_section(const struct image *image, const relocation_vector *relocations,
                                  const struct cfi_index *index, struct cfi_table *table)
{
    const struct section *section = image_section(image, ".eh_frame");
    struct span frames = section ? image_section_bytes(image, section) : find_without_section(image, index);
    if (relocations_touch(relocations, frames.address, section || index->entries.count ? frames.size : 0))
        return error_create("the loader relocates its .eh_frame; build it with -fPIC");
    vector_for_each (entry, &index->entries)
        if (!in_range(entry->record, frames.address, frames.size))
            return error_create("its .eh_frame is damaged: its index lists records outside it; get a sound copy");
    TRY(cfi_table_init(frames, cfi_index_last_record(index), table));
    if (table->entries.count < index->entries.count / 2)
        return error_create("its .eh_frame is damaged: it has fewer records than its index; get a sound copy");
    return NULL;
}

struct error *read_eh_frame(const struct image *image, const relocation_vector *relocations, struct cfi_table *table)
{
    struct span header = image_segment_bytes(image, image_segment(image, PT_GNU_EH_FRAME));
    struct cfi_index index = {0};
    if (header.size && !cfi_index_init(header, &index))
        return error_create("its .eh_frame_hdr is damaged; get a sound copy of the file");
    struct error *error = read_section(image, relocations, &index, table);
    cfi_index_deinit(&index);
    return error;
}
