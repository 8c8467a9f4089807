/* The code that Graft inserts: probes, guards and cloned dispatches. None of it touches the red zone or a vector
 * register. Unless a comment says otherwise, each sequence keeps all registers and flags. */
#pragma once

#include "binary/x86/assemble.h"

enum {
    X86_SAVED_FLAGS_DEPTH = X86_RED_ZONE + 16,
    X86_HELPER_CALL_DEPTH = X86_RED_ZONE + 16,
};

/* Between the two, the stack is X86_SAVED_FLAGS_DEPTH lower. */
void x86_put_save_flags(struct x86_code *code);
void x86_put_restore_flags(struct x86_code *code);

/* Changes X86_OTHER_FLAGS. */
void x86_put_increment(struct x86_code *code, uint64_t counter, bool is_atomic);

/* Changes `scratch`. Given X86_NO_REGISTER, it borrows one. */
void x86_put_increment_through(struct x86_code *code, uint64_t counter, uint8_t scratch);

/* Both set the flags, as `cmp`. */
void x86_put_compare_integer(struct x86_code *code, uint8_t reg, int32_t value);
void x86_put_compare_address(struct x86_code *code, uint8_t reg, uint64_t address);

/* Tests whether the register plus `distance` is what the word at `slot` holds, which takes no other register. */
void x86_put_compare_got_slot(struct x86_code *code, uint8_t reg, uint64_t slot, int32_t distance);

/* How a guard before an indirect branch gets a register. */
enum x86_scratch {
    X86_SCRATCH_NONE,    /* the address to compare with is a 32-bit constant */
    X86_SCRATCH_FREE,    /* it may change X86_GUARD_REGISTER */
    X86_SCRATCH_RAX,     /* it may change rax */
    X86_SCRATCH_SPILLED, /* it keeps X86_GUARD_REGISTER in the word below the stack pointer meanwhile */
};

enum {
    X86_GUARD_REGISTER = X86_R11 /* it seldom holds anything, so the callee does not wait for it to come back */
};

/* Sets the flags by comparing `operand` with `address`, plus the word at `addend` unless that is zero. */
void x86_put_compare_operand(struct x86_code *code, struct x86_operand operand, uint64_t address, uint64_t addend,
                             enum x86_scratch scratch);

void x86_put_call_through(struct x86_code *code, struct x86_operand operand);
void x86_put_jump_through(struct x86_code *code, struct x86_operand operand);

/* Calls `helper` unless the byte at `flag` is set. Changes the flags. */
void x86_put_gate(struct x86_code *code, uint64_t flag, uint64_t helper);

/* Calls `helper` with the words on the stack, the last one on top. */
void x86_put_helper_call(struct x86_code *code, const uint32_t *words, size_t count, uint64_t helper);

/* Up to six registers: four bits for each, the first lowest; and how many, from bit 32 on. */
typedef uint64_t x86_log;

enum {
    X86_BORROWED_DEPTH = X86_RED_ZONE + 8,
    X86_PROBE_SIB = 0xe5, /* in each access to the cursor */
};

/* Appends `word` and the registers at the cursor that lies at this offset from the GS base. Changes `scratch`. Given
 * X86_NO_REGISTER, it borrows one, and logs a stack pointer that is X86_BORROWED_DEPTH lower. */
void x86_put_log(struct x86_code *code, int32_t cursor, uint32_t word, x86_log registers, uint8_t scratch);

/* Calls `helper` with `word`, unless the cursor has this bit set. Changes the flags. */
void x86_put_cursor_check(struct x86_code *code, int32_t cursor, uint32_t bit, uint32_t word, uint64_t helper);

/* Leaves the stack one word lower. */
void x86_put_push_address(struct x86_code *code, uint64_t address);

/* Calls `helper` with `site` and the destination of an indirect branch on the stack. */
void x86_put_report_target(struct x86_code *code, const struct x86_instruction *branch, uint32_t site, uint64_t helper);

/* The same, but goes on at the address that the helper leaves in the destination's place: either just behind the
 * five-byte jump that follows the call, or elsewhere with the stack still X86_HELPER_CALL_DEPTH lower. */
void x86_put_translate_target(struct x86_code *code, const struct x86_instruction *jump, uint32_t site,
                              uint64_t helper);

/* The load of a dispatch, reading `distance` bytes further on; it includes the jump if the jump is the load.
 * With `adds_base`, entries are offsets from the base register, and x86_dispatch_temporary changes too. */
void x86_put_table_load(struct x86_code *code, const struct x86_dispatch *dispatch, int64_t distance, bool adds_base);

/* Adds one to the dispatch's own among a row of counters, which lies `distance` behind its table. */
void x86_put_increment_by_index(struct x86_code *code, const struct x86_dispatch *dispatch, int64_t distance);
