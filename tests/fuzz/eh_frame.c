/* Fuzzes the readers of .eh_frame. Whatever rows can be read must come back the same from Graft's own encoding. */
#include "binary/cfi/index.h"
#include "binary/cfi/search.h"
#include "binary/cfi/writer.h"
#include "fuzz.h"

enum {
    SECTION_ADDRESS = 0x100000
};

static void check_rows(const cfi_row_vector *rows, const struct cfi_fde *fde)
{
    const struct cfi_cie cie = cfi_standard_cie(NULL);
    struct cfi_rows reader;
    cfi_rows_init(&reader, &cie, fde);
    vector_for_each (placed, rows) {
        while (reader.end <= placed->start)
            require(cfi_rows_next(&reader), "encoded rows can be read");
        require(reader.end >= placed->end && cfi_rows_equal(&reader.row, &placed->row), "a row survives encoding");
    }
}

static void reencode(const struct cfi_table *table, const struct cfi_entry *entry)
{
    cfi_row_vector rows = {0};
    byte_buffer program = {0};
    struct cfi_encoder encoder;
    cfi_encoder_init(&encoder, &program);
    bool is_movable = cfi_entry_rows(table, entry, &rows) && entry->fde.size <= UINT32_MAX;
    vector_for_each (placed, &rows) {
        is_movable &= !cfi_row_depends_on_position(&placed->row);
        cfi_encode_row(&encoder, placed->start - entry->fde.start, &placed->row);
    }
    if (is_movable)
        check_rows(&rows, &(struct cfi_fde){entry->fde.start, entry->fde.size, 0, buffer_span(&program, 0)});
    vector_deinit(&program);
    vector_deinit(&rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const struct span section = {bytes, size, SECTION_ADDRESS};
    uint64_t found = cfi_search_section(section);
    require(!found || found - SECTION_ADDRESS < size, "a section that was found lies in the bytes");
    struct cfi_index index;
    uint64_t last_record = cfi_index_init(section, &index) ? cfi_index_last_record(&index) : 0;
    cfi_index_deinit(&index);
    struct cfi_table table;
    if (!succeeds(cfi_table_init(section, last_record, &table)))
        return 0;
    vector_for_each (entry, &table.entries) {
        require(cfi_table_find(&table, entry->fde.start), "an FDE's start is covered");
        reencode(&table, entry);
    }
    cfi_table_deinit(&table);
    return 0;
}
