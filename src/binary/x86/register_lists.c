/* Lists the registers of every kind that an instruction uses, for the trace formats that want them. */
#include "binary/x86/accesses.h"
#include "binary/x86/zydis.h"

#include <string.h>

/* The register's number in a struct x86_register_use, or X86_NO_REGISTER. */
static uint8_t listed_number(ZydisRegister reg)
{
    enum {
        FIRST_VECTOR = X86_FLAGS_REGISTER + 1,
        FIRST_MASK = FIRST_VECTOR + 32,
        FIRST_X87 = FIRST_MASK + 8
    };
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_FLAGS:
        return X86_FLAGS_REGISTER;
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (uint8_t)(FIRST_VECTOR + ZydisRegisterGetId(reg));
    case ZYDIS_REGCLASS_MASK:
        return (uint8_t)(FIRST_MASK + ZydisRegisterGetId(reg));
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return (uint8_t)(FIRST_X87 + ZydisRegisterGetId(reg));
    default:
        return general_register(reg);
    }
}

static void list_register(ZydisRegister reg, uint8_t list[8], uint8_t *count)
{
    uint8_t number = listed_number(reg);
    if (number != X86_NO_REGISTER && *count < 8 && !memchr(list, number, *count))
        list[(*count)++] = number;
}

struct x86_register_use x86_list_registers(struct span code, uint64_t address)
{
    struct x86_register_use use = {0};
    struct decoded decoded;
    bool has_operands = decode_operands(code, address, &decoded) && decoded.instruction.mnemonic != ZYDIS_MNEMONIC_NOP;
    for (size_t i = 0; has_operands && i < decoded.instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            list_register(operand->mem.base, use.read, &use.read_count);
            list_register(operand->mem.index, use.read, &use.read_count);
        }
        if (is_register && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
            list_register(operand->reg.value, use.read, &use.read_count);
        if (is_register && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            list_register(operand->reg.value, use.written, &use.written_count);
    }
    return use;
}
