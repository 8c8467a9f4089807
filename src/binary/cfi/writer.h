/* Writes unwind information: the programs of FDEs, the section .eh_frame, and its index .eh_frame_hdr. */
#pragma once

#include "base/buffer.h"
#include "binary/cfi/table.h"

/* Turns rows into an FDE's program, for a CIE from cfi_standard_cie. */
struct cfi_encoder {
    byte_buffer *program;
    struct cfi_row row; /* what the program so far gives */
    uint64_t offset;    /* where that row starts to hold */
};

void cfi_encoder_init(struct cfi_encoder *encoder, byte_buffer *program);

/* Makes `row` hold from `offset` on. Offsets count from the FDE's start and never decrease. */
void cfi_encode_row(struct cfi_encoder *encoder, uint64_t offset, const struct cfi_row *row);

/* The CIE for encoded rows, with the personality of `model`, which may be NULL. */
struct cfi_cie cfi_standard_cie(const struct cfi_cie *model);

struct cfi_written_cie {
    struct cfi_cie cie;
    size_t offset;
};

struct cfi_written_fde {
    uint64_t start;   /* of the code */
    uint64_t address; /* of the record */
};

/* Builds an .eh_frame. Start with `{.address = ...}`, the address at which the section will be loaded; add the FDEs;
 * then call cfi_writer_finish. All that the records point to must lie within 2 GiB of the section. */
struct cfi_writer {
    uint64_t address;
    byte_buffer section;
    VECTOR(struct cfi_written_cie) cies;
    VECTOR(struct cfi_written_fde) fdes;
};

/* Adds an FDE, and its CIE if an equal one is not there yet. */
void cfi_writer_add(struct cfi_writer *writer, const struct cfi_cie *cie, const struct cfi_fde *fde);

/* Adds every FDE of a table, for code that lies `shift` bytes further on. */
void cfi_writer_add_table(struct cfi_writer *writer, const struct cfi_table *table, uint64_t shift);

/* Terminates the section, and writes into `header` the .eh_frame_hdr, which must be placed right behind it. */
void cfi_writer_finish(struct cfi_writer *writer, byte_buffer *header);

void cfi_writer_deinit(struct cfi_writer *writer);
