/* Private to this folder. */
#pragma once

#include "binary/x86/decode.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool decode_operands(struct span code, uint64_t address, struct decoded *decoded);

/* The general register that holds `reg`. */
uint8_t general_register(ZydisRegister reg);
