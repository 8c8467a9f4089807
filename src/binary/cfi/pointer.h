/* Reads the encoded pointers of .eh_frame and LSDAs. Freestanding.
 *
 * An encoding is a byte of DW_EH_PE_* values. Its low four bits give the number's format, the next three the base that
 * is added, and the top bit marks a pointer to the pointer. */
#pragma once

#include "base/cursor.h"

#include <dwarf.h>

/* The encoding of every pointer that Graft writes. */
enum {
    CFI_RELATIVE_POINTER = DW_EH_PE_pcrel | DW_EH_PE_sdata4
};

/* Reads a number in the encoding's format, and adds no base. */
static inline uint64_t cfi_read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_uleb128:
        return cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_sleb(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    default:
        cursor->failed = true;
        return 0;
    }
}

/* Reads an absolute or PC-relative pointer; any other base fails the cursor. Zero stays zero, as it means "none". With
 * DW_EH_PE_indirect, the result is the address at which the real pointer is stored. */
static inline uint64_t cfi_read_pointer(struct cursor *cursor, uint8_t encoding)
{
    uint64_t field = cursor_address(cursor);
    uint64_t number = cfi_read_number(cursor, encoding);
    uint8_t base = encoding & 0x70;
    if (base == DW_EH_PE_pcrel)
        return number ? field + number : 0;
    if (base != DW_EH_PE_absptr)
        cursor->failed = true;
    return number;
}
