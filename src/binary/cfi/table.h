/* A whole .eh_frame, parsed and sorted by the code that it covers. The table borrows the section's bytes, and never
 * changes once it is read, so all threads may use it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "binary/cfi/rows.h"

/* One FDE. */
struct cfi_entry {
    struct cfi_fde fde;
    uint32_t cie; /* an index into the table's `cies` */
};

struct cfi_table {
    VECTOR(struct cfi_cie) cies;
    VECTOR(struct cfi_entry) entries;
};

/* A row, and the range of code for which it holds. */
struct cfi_placed_row {
    uint64_t start;
    uint64_t end;
    struct cfi_row row;
};

typedef VECTOR(struct cfi_placed_row) cfi_row_vector;

/* Reads to the end of `section`, or to its terminator. A terminator before the address `last_record`, which is the last
 * record that .eh_frame_hdr lists, is skipped. FDEs of code that the linker discarded are left out. */
struct error *cfi_table_init(struct span section, uint64_t last_record, struct cfi_table *table);
void cfi_table_deinit(struct cfi_table *table);

/* The entry that covers `address`, or NULL. */
const struct cfi_entry *cfi_table_find(const struct cfi_table *table, uint64_t address);

const struct cfi_cie *cfi_entry_cie(const struct cfi_table *table, const struct cfi_entry *entry);

/* Appends all the entry's rows. Returns false if they cannot be read. */
bool cfi_entry_rows(const struct cfi_table *table, const struct cfi_entry *entry, cfi_row_vector *rows);
