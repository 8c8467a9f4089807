/* Searches bytes for the start of .eh_frame: first for a CIE's fixed opening bytes, then by parsing two records. */
#include "binary/cfi/search.h"

#include "binary/cfi/rows.h"

static bool starts_section(struct span bytes, uint64_t address)
{
    struct cursor cursor = cursor_at(bytes, address);
    struct cfi_record first = cfi_next_record(&cursor);
    struct cfi_record second = cfi_next_record(&cursor);
    struct cfi_cie cie;
    return cfi_parse_cie(&first, &cie) && cie.return_register == CFI_RETURN_ADDRESS &&
           (second.kind == CFI_RECORD_CIE || (second.kind == CFI_RECORD_FDE && second.cie_address == address));
}

uint64_t cfi_search_section(struct span bytes)
{
    static const uint8_t cie_start[] = {0, 0, 0,
                                        0, 1, 'z'}; /* after the length: the CIE's ID, the version, augmentation */
    for (size_t offset = 0; offset + 4 + sizeof cie_start < bytes.size; offset += 4)
        if (__builtin_memcmp(bytes.bytes + offset + 4, cie_start, sizeof cie_start) == 0 &&
            starts_section(bytes, bytes.address + offset))
            return bytes.address + offset;
    return 0;
}
