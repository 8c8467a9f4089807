/* Parses every record of .eh_frame into a table, and looks up FDEs in it by binary search. */
#include "binary/cfi/table.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

static bool add_cie(struct cfi_table *table, const struct cfi_record *record)
{
    struct cfi_cie cie;
    if (!cfi_parse_cie(record, &cie))
        return false;
    vector_push(&table->cies, cie);
    return true;
}

static bool add_fde(struct cfi_table *table, const struct cfi_record *record)
{
    const struct cfi_cie *cie = vector_floor(&table->cies, record->cie_address);
    struct cfi_entry entry;
    if (!cie || cie->address != record->cie_address || !cfi_parse_fde(record, cie, &entry.fde))
        return false;
    entry.cie = (uint32_t)(cie - table->cies.items);
    if (entry.fde.start && entry.fde.size) /* the others belong to code that the linker discarded */
        vector_push(&table->entries, entry);
    return true;
}

struct error *cfi_table_init(struct span section, uint64_t last_record, struct cfi_table *table)
{
    *table = (struct cfi_table){0};
    struct cursor cursor = cursor_over(section);
    while (cursor_remaining(&cursor)) {
        struct cfi_record record = cfi_next_record(&cursor);
        if (record.kind == CFI_RECORD_END && record.address >= last_record)
            break;
        if (record.kind == CFI_RECORD_DAMAGED || (record.kind == CFI_RECORD_CIE && !add_cie(table, &record)) ||
            (record.kind == CFI_RECORD_FDE && !add_fde(table, &record))) {
            cfi_table_deinit(table);
            return error_create("its .eh_frame is damaged at 0x%" PRIx64 "; get a sound copy of the file",
                                record.address);
        }
    }
    vector_sort_by_key(&table->entries);
    return NULL;
}

void cfi_table_deinit(struct cfi_table *table)
{
    vector_deinit(&table->cies);
    vector_deinit(&table->entries);
}

const struct cfi_entry *cfi_table_find(const struct cfi_table *table, uint64_t address)
{
    const struct cfi_entry *entry = vector_floor(&table->entries, address);
    return entry && in_range(address, entry->fde.start, entry->fde.size) ? entry : NULL;
}

const struct cfi_cie *cfi_entry_cie(const struct cfi_table *table, const struct cfi_entry *entry)
{
    return &table->cies.items[entry->cie];
}

bool cfi_entry_rows(const struct cfi_table *table, const struct cfi_entry *entry, cfi_row_vector *rows)
{
    struct cfi_rows reader;
    cfi_rows_init(&reader, cfi_entry_cie(table, entry), &entry->fde);
    while (cfi_rows_next(&reader))
        vector_push(rows, (struct cfi_placed_row){reader.start, reader.end, reader.row});
    return !reader.failed;
}
