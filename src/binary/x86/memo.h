/* A cache of decoded instructions, since Zydis would otherwise take much of a rewrite's time. Private to this
 * folder.
 *
 * The key is an instruction's "head": its bytes before the displacement and the immediate. No head is the start of
 * another, and a few thousand make up nearly all code. The cache is global and never forgets. Any thread may use it. */
#pragma once

#include "binary/x86/zydis.h"

/* Each returns false unless the memo knows the instruction at `address`, and that lies whole inside `code`. */
bool memo_recall_outline(struct span code, uint64_t address, struct x86_outline *outline);
bool memo_recall(struct span code, uint64_t address, struct x86_instruction *instruction);

/* Whether this instruction may be given to memo_add. It need only have been decoded in Zydis's minimal mode. */
bool memo_takes(const uint8_t *bytes, const ZydisDecodedInstruction *decoded);

/* Remembers an instruction that memo_takes has accepted. `bytes` is its encoding. */
void memo_add(const uint8_t *bytes, const struct decoded *decoded, const struct x86_instruction *instruction);

/* Decodes as x86_decode does, but without the memo, and gives Zydis's own result in `whole`. It is in decode.c. */
bool decode_afresh(struct span code, uint64_t address, struct decoded *whole, struct x86_instruction *instruction);
