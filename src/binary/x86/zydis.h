/* What the files of this folder share of Zydis, the decoding library. Private to this folder. */
#pragma once

#include "binary/x86/decode.h"

#include <Zydis/Zydis.h>

/* An instruction as Zydis gives it, with its implicit operands too. */
struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Decodes without the memo. Returns false if no valid instruction lies whole inside `code` at `address`. */
bool decode_operands(struct span code, uint64_t address, struct decoded *decoded);

/* The number of the general register that `reg` is, or is a piece of; X86_NO_REGISTER for any other kind. */
uint8_t general_register(ZydisRegister reg);
