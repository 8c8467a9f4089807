/* Skips an instruction's prefixes, and reads its opcode map, its opcode, and the ModRM bits that extend some opcodes.
 */
#include "binary/x86/opcode.h"

#include <string.h>

enum {
    ESCAPE = 0x0f,
    TWO_BYTE_VEX = 0xc5,
    THREE_BYTE_VEX = 0xc4,
    EVEX = 0x62,
    FIRST_IMMEDIATE_GROUP = 0x80,
    ARITHMETIC_END = 0x40, /* below it lie add, or, adc, sbb, and, sub, xor and cmp, with eight opcodes each */
};

static bool is_one_of(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static bool is_prefix(uint8_t byte)
{
    return (byte & 0xf0) == 0x40 || is_one_of(byte, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3");
}

static uint32_t number_of(uint32_t map, uint8_t opcode, uint32_t extension)
{
    return 1U << 24 | map << 16 | extension << 8 | opcode;
}

/* An opcode of the one-byte map. All forms of one arithmetic operation get the same number. */
static uint32_t one_byte_opcode(uint8_t opcode, uint8_t modrm)
{
    uint32_t extension = modrm >> 3 & 7;
    if ((opcode & 0xf0) == 0x50 || (opcode & 0xf0) == 0xb0 || is_one_of(opcode, "\x63\x88\x89\x8a\x8b\xc6\xc7"))
        return 0;
    if (opcode < ARITHMETIC_END || (opcode & 0xfc) == FIRST_IMMEDIATE_GROUP)
        return number_of(0, FIRST_IMMEDIATE_GROUP, opcode < ARITHMETIC_END ? opcode >> 3U : extension);
    return number_of(0, opcode, is_one_of(opcode, "\xc0\xc1\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff") ? extension : 0);
}

uint32_t x86_loose_opcode(struct span instruction)
{
    struct cursor bytes = cursor_over(instruction);
    uint8_t first = cursor_u8(&bytes);
    while (is_prefix(first))
        first = cursor_u8(&bytes);
    uint8_t second = cursor_u8(&bytes);
    switch (first) {
    case ESCAPE:
        return second == 0x38 || second == 0x3a ? number_of(second == 0x38 ? 2 : 3, cursor_u8(&bytes), 0)
                                                : number_of(1, second, 0);
    case TWO_BYTE_VEX:
        return number_of(1, cursor_u8(&bytes), 0);
    case THREE_BYTE_VEX:
    case EVEX:
        cursor_take(&bytes, first == EVEX ? 2 : 1);
        return number_of(second & 7U, cursor_u8(&bytes), 0);
    default:
        return one_byte_opcode(first, second);
    }
}
