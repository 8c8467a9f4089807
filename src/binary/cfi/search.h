/* Finds a file's unwind table, .eh_frame. Freestanding, so that the runtime and libgraft can use it too.
 *
 * There are three leads, from the best to the worst:
 *   1. The PT_GNU_EH_FRAME segment holds .eh_frame_hdr, which points to the table and usually indexes it.
 *   2. A section header names the table. Section headers are not loaded, so only a reader of the file has this lead.
 *   3. A static program may have neither. Then its loaded segments are searched for the table's first records.
 *
 * A caller fills a struct cfi_location with the leads that it has, and shows each segment to cfi_locate_in_segment.
 * binary/elf/eh_frame.h does that for a file on disk. */
#pragma once

#include "base/cursor.h"

#include <elf.h>

/* Where the unwind table is. An address is zero if it is not known; either one is enough. */
struct cfi_location {
    uint64_t header;  /* of .eh_frame_hdr */
    uint64_t section; /* of .eh_frame */
};

/* The four bytes that open .eh_frame_hdr. They say how the rest is encoded (DW_EH_PE_*): the address of .eh_frame, the
 * number of index entries, and the entries, each a code address and the address of its FDE. */
enum cfi_header_byte {
    CFI_HEADER_VERSION,
    CFI_HEADER_SECTION_ENCODING,
    CFI_HEADER_COUNT_ENCODING,
    CFI_HEADER_ENTRY_ENCODING,
    CFI_HEADER_BYTES,
};

/* Searches raw bytes for a CIE that is followed by another CIE or by one of its own FDEs, which is how an .eh_frame
 * begins. Returns the CIE's address, or zero. */
uint64_t cfi_search_section(struct span bytes);

/* Searches a segment's `bytes` for the table, if its location is still unknown and the segment is loaded readable. */
static inline void cfi_locate_in_segment(struct cfi_location *location, const Elf64_Phdr *segment, struct span bytes)
{
    if (segment->p_type == PT_LOAD && !location->header && !location->section && (segment->p_flags & PF_R))
        location->section = cfi_search_section(bytes);
}
