/* Encodes short runs of instructions. A run's size never depends on the addresses in it, so code can be measured
 * before it has a place. */
#pragma once

#include "binary/x86/dispatch.h"

enum {
    X86_SHORT_JUMP_SIZE = 2,
    X86_JUMP_SIZE = 5,
    X86_RED_ZONE = 128,
    X86_FILLER = 0xcc,
    X86_NOTRACK_PREFIX = 0x3e, /* under CET, lets a jump land where there is no endbr64 */
};

/* From `offset` on, the stack pointer is `depth` bytes below where the program has it. */
struct x86_stack_step {
    uint8_t offset;
    int16_t depth;
};

struct x86_code {
    uint64_t address;
    uint8_t size;
    uint8_t step_count;
    int16_t depth;
    bool out_of_reach; /* some distance did not fit its field */
    struct x86_stack_step steps[6];
    uint8_t bytes[96];
};

void x86_code_init(struct x86_code *code, uint64_t address, int16_t depth);

/* A copy of one instruction, with its 32-bit relative field aimed at `target`. */
void x86_put_relocated(struct x86_code *code, struct span instruction, uint8_t field_offset, uint64_t target);

void x86_put_jump(struct x86_code *code, uint64_t target, bool is_short);
void x86_put_branch(struct x86_code *code, uint8_t condition, uint64_t target, bool is_short);
void x86_put_call(struct x86_code *code, uint64_t target);

uint8_t x86_branch_size(uint8_t condition, bool is_short);

/* These leave the flags alone. */
void x86_put_set_address(struct x86_code *code, uint8_t reg, uint64_t address);
void x86_put_set_integer(struct x86_code *code, uint8_t reg, int32_t value);
void x86_put_lower_stack(struct x86_code *code, int16_t bytes);
void x86_put_push(struct x86_code *code, uint8_t reg);
void x86_put_pop(struct x86_code *code, uint8_t reg);

/* The parts from which binary/x86/sequences.c builds. */

enum x86_opcode {
    X86_OPCODE_ADD = 0x03,
    X86_OPCODE_COMPARE = 0x3b,
    X86_OPCODE_LOAD_SIGNED = 0x63,
    X86_OPCODE_IMMEDIATE_8 = 0x80,
    X86_OPCODE_IMMEDIATE_32 = 0x81,
    X86_OPCODE_SIGNED_8 = 0x83,
    X86_OPCODE_EXCHANGE = 0x87,
    X86_OPCODE_STORE = 0x89,
    X86_OPCODE_LOAD = 0x8b,
    X86_OPCODE_LEA = 0x8d,
    X86_OPCODE_SET = 0xc7,
    X86_OPCODE_GROUP_3 = 0xf7,
    X86_OPCODE_GROUP_5 = 0xff,
};

struct x86_operand x86_in_register(uint8_t reg);
struct x86_operand x86_at_address(uint64_t address);
struct x86_operand x86_at_offset(uint8_t base, int32_t offset);

void x86_put_byte(struct x86_code *code, uint8_t byte);
void x86_put_i32(struct x86_code *code, int64_t value);

/* An instruction with a ModRM byte; `reg` may be an opcode extension. The caller adds `immediate_size` bytes.
 * A displacement beside an index may be an address, so it is long unless the operand is a plain sum. */
void x86_put_operation(struct x86_code *code, uint8_t opcode, bool is_wide, uint8_t reg, struct x86_operand operand,
                       uint8_t immediate_size);

/* Notes that the instruction just put lowered the stack pointer by `bytes`. */
void x86_note_stack_change(struct x86_code *code, int16_t bytes);
