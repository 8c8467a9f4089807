#include "binary/cfi/index.h"

#include "base/numbers.h"
#include "binary/cfi/pointer.h"

/* Entries usually count from the header's own start. */
static uint64_t read_address(struct cursor *cursor, uint8_t encoding)
{
    if ((encoding & 0x70) == DW_EH_PE_datarel)
        return cursor->span.address + cfi_read_number(cursor, encoding);
    return cfi_read_pointer(cursor, encoding);
}

bool cfi_index_init(struct span header, struct cfi_index *index)
{
    struct cursor cursor = cursor_over(header);
    uint8_t version = cursor_u8(&cursor);
    uint8_t pointer_encoding = cursor_u8(&cursor);
    uint8_t count_encoding = cursor_u8(&cursor);
    uint8_t entry_encoding = cursor_u8(&cursor);
    *index = (struct cfi_index){.section_address = read_address(&cursor, pointer_encoding)};
    bool has_list = count_encoding != DW_EH_PE_omit && entry_encoding != DW_EH_PE_omit;
    for (uint64_t left = has_list ? cfi_read_number(&cursor, count_encoding) : 0; left && !cursor.failed; left--) {
        uint64_t start = read_address(&cursor, entry_encoding);
        vector_push(&index->entries, (struct cfi_index_entry){start, read_address(&cursor, entry_encoding)});
    }
    if (version == 1 && !cursor.failed)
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
