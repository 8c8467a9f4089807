/* An instruction reduced to its operation, for recognizing code after registers and offsets have changed. */
#pragma once

#include "base/cursor.h"

/* A number that stands for the instruction's opcode, without its operands and their size. It is zero for moves, pushes
 * and pops, which come and go with register allocation. `instruction` is exactly one valid instruction.
 *
 * Saved profiles hold hashes of these numbers, so they may never change. That is why they are taken from the encoding,
 * and not from a decoder's list of mnemonics. */
uint32_t x86_loose_opcode(struct span instruction);
