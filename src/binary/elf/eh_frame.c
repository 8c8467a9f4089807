/* Finds .eh_frame in an ELF file, from its program headers, its section headers or its bytes. */
#include "binary/elf/eh_frame.h"

#include "base/numbers.h"
#include "binary/cfi/record.h"

static void search_segments(const struct image *image, struct cfi_location *location)
{
    vector_for_each (segment, &image->segments)
        cfi_locate_in_segment(location, segment, image_segment_bytes(image, segment));
}

struct cfi_location image_locate_eh_frame(const struct image *image)
{
    const Elf64_Phdr *header = image_segment(image, PT_GNU_EH_FRAME);
    const struct section *section = image_section(image, ".eh_frame");
    struct cfi_location location = {.header = header ? header->p_vaddr : 0,
                                    .section = section ? section->header.sh_addr : 0};
    search_segments(image, &location);
    return location;
}

struct span image_eh_frame_bytes(const struct image *image, const struct cfi_index *index)
{
    const struct section *section = image_section(image, ".eh_frame");
    if (section)
        return image_section_bytes(image, section);
    struct cfi_location location = {.section = index->section_address};
    if (!image->sections.count)
        search_segments(image, &location);
    if (!location.section)
        return (struct span){0};
    struct cursor table = image_cursor(image, location.section);
    if (!index->entries.count)
        return cursor_take(&table, cursor_remaining(&table));
    struct cursor last = cursor_at(table.span, max_u64(cfi_index_last_record(index), location.section));
    cfi_next_record(&last);
    return cursor_take(&table, cursor_address(&last) - location.section);
}
