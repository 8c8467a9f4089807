/* Splits .eh_frame into records, and parses the fields of CIEs and FDEs. It does not run their programs. */
#include "binary/cfi/record.h"

#include "binary/cfi/pointer.h"

struct cfi_record cfi_next_record(struct cursor *section)
{
    struct cfi_record record = {.kind = CFI_RECORD_END, .address = cursor_address(section)};
    if (!section->failed && !cursor_remaining(section))
        return record;
    uint64_t length = cursor_u32(section);
    if (!length && !section->failed)
        return record;
    if (length == UINT32_MAX)
        length = cursor_u64(section);
    struct cursor body = cursor_over(cursor_take(section, length));
    uint32_t distance_to_cie = cursor_u32(&body);
    record.cie_address = body.span.address - distance_to_cie;
    record.body = cursor_take(&body, cursor_remaining(&body));
    if (body.failed)
        record.kind = CFI_RECORD_DAMAGED;
    else
        record.kind = distance_to_cie ? CFI_RECORD_FDE : CFI_RECORD_CIE;
    return record;
}

/* Reads one field of augmentation data for each letter that follows the 'z'. An unknown letter fails. */
static bool parse_augmentation(const char *letters, struct cursor data, struct cfi_cie *cie)
{
    for (; *letters; letters++) {
        if (*letters == 'R') {
            cie->fde_encoding = cursor_u8(&data);
        } else if (*letters == 'L') {
            cie->lsda_encoding = cursor_u8(&data);
        } else if (*letters == 'S') {
            cie->is_signal_frame = true;
        } else if (*letters == 'P') {
            uint8_t encoding = cursor_u8(&data);
            cie->personality_is_indirect = encoding & DW_EH_PE_indirect;
            cie->personality = cfi_read_pointer(&data, encoding);
        } else {
            return false;
        }
    }
    return !data.failed;
}

bool cfi_parse_cie(const struct cfi_record *record, struct cfi_cie *cie)
{
    struct cursor body = cursor_over(record->body);
    *cie = (struct cfi_cie){.address = record->address, .lsda_encoding = DW_EH_PE_omit};
    uint8_t version = cursor_u8(&body);
    const char *augmentation = cursor_text(&body);
    if (record->kind != CFI_RECORD_CIE || (version != 1 && version != 3 && version != 4))
        return false;
    if (version == 4)
        cursor_take(&body, 2); /* the sizes of an address and a segment selector */
    cie->code_alignment = cursor_uleb(&body);
    cie->data_alignment = cursor_sleb(&body);
    cie->return_register = version == 1 ? cursor_u8(&body) : cursor_uleb(&body);
    cie->has_augmentation_data = augmentation[0] == 'z';
    if (cie->has_augmentation_data) {
        uint64_t size = cursor_uleb(&body);
        if (!parse_augmentation(augmentation + 1, cursor_over(cursor_take(&body, size)), cie))
            return false;
    } else if (augmentation[0]) {
        return false;
    }
    cie->instructions = cursor_take(&body, cursor_remaining(&body));
    return !body.failed && cie->return_register <= UINT8_MAX;
}

bool cfi_parse_fde(const struct cfi_record *record, const struct cfi_cie *cie, struct cfi_fde *fde)
{
    struct cursor body = cursor_over(record->body);
    fde->start = cfi_read_pointer(&body, cie->fde_encoding);
    fde->size = cfi_read_number(&body, cie->fde_encoding);
    fde->lsda = 0;
    if (cie->has_augmentation_data) {
        uint64_t size = cursor_uleb(&body);
        struct cursor data = cursor_over(cursor_take(&body, size));
        if (cie->lsda_encoding != DW_EH_PE_omit && size)
            fde->lsda = cfi_read_pointer(&data, cie->lsda_encoding);
        body.failed |= data.failed;
    }
    fde->instructions = cursor_take(&body, cursor_remaining(&body));
    return !body.failed && fde->size <= UINT64_MAX - fde->start;
}
