/* Reads the whole of .eh_frame_hdr into a list, in any encoding. The unwinder searches it in place instead. */
#include "binary/cfi/index.h"

#include "base/numbers.h"
#include "binary/cfi/pointer.h"
#include "binary/cfi/search.h"

/* Reads an encoded address. In this section, DW_EH_PE_datarel means relative to the section's own start. */
static uint64_t read_address(struct cursor *cursor, uint8_t encoding)
{
    if ((encoding & 0x70) == DW_EH_PE_datarel)
        return cursor->span.address + cfi_read_number(cursor, encoding);
    return cfi_read_pointer(cursor, encoding);
}

bool cfi_index_init(struct span bytes, struct cfi_index *index)
{
    struct cursor cursor = cursor_over(bytes);
    uint8_t header[CFI_HEADER_BYTES];
    cursor_read(&cursor, header, sizeof header);
    *index = (struct cfi_index){.section_address = read_address(&cursor, header[CFI_HEADER_SECTION_ENCODING])};
    bool has_list =
        header[CFI_HEADER_COUNT_ENCODING] != DW_EH_PE_omit && header[CFI_HEADER_ENTRY_ENCODING] != DW_EH_PE_omit;
    for (uint64_t left = has_list ? cfi_read_number(&cursor, header[CFI_HEADER_COUNT_ENCODING]) : 0;
         left && !cursor.failed; left--) {
        uint64_t start = read_address(&cursor, header[CFI_HEADER_ENTRY_ENCODING]);
        vector_push(&index->entries,
                    (struct cfi_index_entry){start, read_address(&cursor, header[CFI_HEADER_ENTRY_ENCODING])});
    }
    if (header[CFI_HEADER_VERSION] == 1 && !cursor.failed)
        return true;
    cfi_index_deinit(index);
    return false;
}

void cfi_index_deinit(struct cfi_index *index)
{
    vector_deinit(&index->entries);
    index->section_address = 0;
}

uint64_t cfi_index_last_record(const struct cfi_index *index)
{
    uint64_t last = 0;
    vector_for_each (entry, &index->entries)
        last = max_u64(last, entry->record);
    return last;
}
