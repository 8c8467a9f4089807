/* The records of .eh_frame. Freestanding, so that an unwinder can share it with the rewriter.
 *
 * The section is a chain of length-prefixed records. A CIE holds what many functions share. An FDE covers one
 * range of code, points back to its CIE, and holds a program that builds its unwind rows (binary/cfi/rows.h). */
#pragma once

#include "base/cursor.h"

struct cfi_cie {
    uint64_t address;
    uint64_t code_alignment; /* the factor of the programs' code offsets */
    int64_t data_alignment;  /* the factor of their stack offsets */
    uint64_t return_register;
    uint64_t personality;         /* the routine that handles exceptions; zero if none */
    bool personality_is_indirect; /* `personality` is the address of a pointer to the routine */
    bool has_augmentation_data;
    bool is_signal_frame; /* the caller was interrupted, so its address is no return address */
    uint8_t fde_encoding;
    uint8_t lsda_encoding; /* DW_EH_PE_omit if FDEs have no such field */
    struct span instructions;
};

struct cfi_fde {
    uint64_t start; /* of the code that it covers */
    uint64_t size;
    uint64_t lsda; /* its exception table (binary/cfi/lsda.h); zero if none */
    struct span instructions;
};

enum cfi_record_kind {
    CFI_RECORD_CIE,
    CFI_RECORD_FDE,
    CFI_RECORD_END, /* a terminator, or the end of the bytes */
    CFI_RECORD_DAMAGED,
};

struct cfi_record {
    enum cfi_record_kind kind;
    uint64_t address;
    uint64_t cie_address; /* of an FDE's CIE */
    struct span body;     /* what follows the length and the ID */
};

/* Reads the record at the cursor and steps past it. */
struct cfi_record cfi_next_record(struct cursor *section);

/* Both parsers return false if the record is damaged or of an unknown form. The results borrow the record's bytes. */
bool cfi_parse_cie(const struct cfi_record *record, struct cfi_cie *cie);
bool cfi_parse_fde(const struct cfi_record *record, const struct cfi_cie *cie, struct cfi_fde *fde);
