/* Encodes short sequences of instructions. Each x86_put_ function appends to a struct x86_code. The size of a
 * sequence never depends on the addresses in it, so code can be measured before it has a place.
 *
 * There is no shared state, so any thread may assemble. Listings here and in sequences.h are in AT&T syntax. */
#pragma once

#include "binary/x86/dispatch.h"

enum {
    X86_SHORT_JUMP_SIZE = 2,
    X86_JUMP_SIZE = 5,
    X86_RED_ZONE = 128,
    X86_FILLER = 0xcc,         /* `int3`, for bytes that never run */
    X86_NOTRACK_PREFIX = 0x3e, /* under CET, lets a jump land where there is no endbr64 */
};

/* A change that inserted code makes to the stack pointer, from which its unwind rows are derived. From byte `offset`
 * of the sequence on, rsp is `depth` bytes below where the program has it. */
struct x86_stack_step {
    uint8_t offset;
    int16_t depth; /* how far rsp is below the program's after the last instruction so far */
};

/* One sequence being assembled. Nothing checks the arrays' sizes: they fit the longest sequence of sequences.h. */
struct x86_code {
    uint64_t address; /* where bytes[0] will lie */
    uint8_t size;
    uint8_t step_count;
    int16_t depth;
    bool out_of_reach; /* some distance or constant did not fit its field, so the bytes must not be used */
    struct x86_stack_step steps[16]; /* a probe may make three calls of helpers, with up to five steps each */
    uint8_t bytes[96];
};

/* Starts an empty sequence at `address`, where earlier inserted code has lowered rsp by `depth` bytes. */
void x86_code_init(struct x86_code *code, uint64_t address, int16_t depth);

/* Copies one instruction, and aims the 32-bit relative field at its byte `field_offset` at `target`. */
void x86_put_relocated(struct x86_code *code, struct span instruction, uint8_t field_offset, uint64_t target);

/* `jmp target`, with a distance of 8 bits if `is_short`, and otherwise of 32. */
void x86_put_jump(struct x86_code *code, uint64_t target, bool is_short);

/* `jcc target`. The `loop` and `jrcxz` instructions have no 32-bit distance, so their long form is:
 *
 *         loop  1f
 *         jmp   2f
 *     1:  jmp   target
 *     2:
 */
void x86_put_branch(struct x86_code *code, uint8_t condition, uint64_t target, bool is_short);

/* `call target` */
void x86_put_call(struct x86_code *code, uint64_t target);

/* The number of bytes that x86_put_branch appends. */
uint8_t x86_branch_size(uint8_t condition, bool is_short);

/* Each of these appends one instruction that leaves the flags alone:
 *
 *     set_address   lea   address(%rip), reg
 *     set_integer   mov   $value, reg            sets all 64 bits
 *     lower_stack   lea   -bytes(%rsp), %rsp     a negative number raises it
 *     push          push  reg
 *     pop           pop   reg
 */
void x86_put_set_address(struct x86_code *code, uint8_t reg, uint64_t address);
void x86_put_set_integer(struct x86_code *code, uint8_t reg, int32_t value);
void x86_put_lower_stack(struct x86_code *code, int16_t bytes);
void x86_put_push(struct x86_code *code, uint8_t reg);
void x86_put_pop(struct x86_code *code, uint8_t reg);

/* The rest of this file is the low-level encoder, which binary/x86/sequences.c builds on. */

/* One-byte opcodes that take a ModRM byte. */
enum x86_opcode {
    X86_OPCODE_ADD = 0x03,
    X86_OPCODE_COMPARE = 0x3b,
    X86_OPCODE_LOAD_SIGNED = 0x63,  /* movslq */
    X86_OPCODE_IMMEDIATE_8 = 0x80,  /* arithmetic on a byte, with an immediate */
    X86_OPCODE_IMMEDIATE_32 = 0x81, /* arithmetic with a 32-bit immediate */
    X86_OPCODE_SIGNED_8 = 0x83,     /* arithmetic with a sign-extended 8-bit immediate */
    X86_OPCODE_EXCHANGE = 0x87,
    X86_OPCODE_STORE = 0x89,
    X86_OPCODE_LOAD = 0x8b,
    X86_OPCODE_LEA = 0x8d,
    X86_OPCODE_SET = 0xc7,     /* mov of an immediate */
    X86_OPCODE_GROUP_3 = 0xf7, /* test, among others */
    X86_OPCODE_GROUP_5 = 0xff, /* inc, push, and indirect calls and jumps */
};

/* These make the operands `reg`, `address(%rip)` and `offset(base)`. */
struct x86_operand x86_in_register(uint8_t reg);
struct x86_operand x86_at_address(uint64_t address);
struct x86_operand x86_at_offset(uint8_t base, int32_t offset);

void x86_put_byte(struct x86_code *code, uint8_t byte);
void x86_put_i32(struct x86_code *code, int64_t value);

/* Appends an instruction with a ModRM byte. `is_wide` makes it work on 64 bits, and `reg` is a register or an opcode
 * extension. If an immediate follows, the caller appends it; a RIP-relative operand needs its `immediate_size`.
 *
 * A displacement beside an index may be an address, on which the size must not depend. So it takes 32 bits unless
 * the operand is the plain sum of two registers. */
void x86_put_operation(struct x86_code *code, uint8_t opcode, bool is_wide, uint8_t reg, struct x86_operand operand,
                       uint8_t immediate_size);

/* Records that the instruction just appended lowered the stack pointer by `bytes`. */
void x86_note_stack_change(struct x86_code *code, int16_t bytes);
