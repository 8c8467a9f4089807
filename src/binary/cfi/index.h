/* Reads .eh_frame_hdr, the sorted index in which an unwinder looks up the FDE of an address.
 *
 * It need not list every record of .eh_frame. lld lists one FDE for each address, and ld leaves the whole list out when
 * it cannot parse the section. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct cfi_index_entry {
    uint64_t start;  /* of the code */
    uint64_t record; /* the FDE's address */
};

struct cfi_index {
    uint64_t section_address;               /* of .eh_frame */
    VECTOR(struct cfi_index_entry) entries; /* in the file's order; empty if it has no list */
};

/* Returns false, with an empty index, if the header is damaged. */
bool cfi_index_init(struct span bytes, struct cfi_index *index);
void cfi_index_deinit(struct cfi_index *index);

/* The highest address of a listed record; zero if there is none. */
uint64_t cfi_index_last_record(const struct cfi_index *index);
