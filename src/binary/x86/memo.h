/* Remembers decoded instructions by their head: the bytes before the displacement and the immediate. No head is the
 * start of another, and a few thousand make up nearly all code. Private to this folder. Any thread may use it. */
#pragma once

#include "binary/x86/zydis.h"

/* Each returns false unless it knows the instruction that lies whole at `address`. */
bool memo_recall_outline(struct span code, uint64_t address, struct x86_outline *outline);
bool memo_recall(struct span code, uint64_t address, struct x86_instruction *instruction);

/* Whether memo_add may have it. An instruction that was decoded in the minimal mode will do. */
bool memo_takes(const uint8_t *bytes, const ZydisDecodedInstruction *decoded);

void memo_add(const uint8_t *bytes, const struct decoded *decoded, const struct x86_instruction *instruction);

/* What x86_decode gives, with no memo. */
bool decode_afresh(struct span code, uint64_t address, struct decoded *whole, struct x86_instruction *instruction);
