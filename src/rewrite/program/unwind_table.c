/* Checks .eh_frame against its index and the file's relocations, and then has binary/cfi/table.h parse it. */
#include "rewrite/program/unwind_table.h"

#include "base/numbers.h"
#include "binary/elf/eh_frame.h"

static struct error *read_section(const struct image *image, const relocation_vector *relocations,
                                  const struct cfi_index *index, struct cfi_table *table)
{
    struct span bytes = image_eh_frame_bytes(image, index);
    bool has_known_size = image_section(image, ".eh_frame") || index->entries.count;
    if (relocations_touch(relocations, bytes.address, has_known_size ? bytes.size : 0))
        return error_create("the loader relocates its .eh_frame; build it with -fPIC");
    vector_for_each (entry, &index->entries)
        if (!in_range(entry->record, bytes.address, bytes.size))
            return error_create("its .eh_frame is damaged: its index lists records outside it; get a sound copy");
    TRY(cfi_table_init(bytes, cfi_index_last_record(index), table));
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
