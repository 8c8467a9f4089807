/* Encodes prefixes, ModRM and SIB bytes and distances by hand, so that every instruction's size is predictable. */
#include "binary/x86/assemble.h"

#include "base/numbers.h"

#include <string.h>

enum {
    REX = 0x40,
    REX_WIDE = 8,
    HAS_SIB = 4,
    NO_INDEX_FIELD = 4,
    NO_BASE_FIELD = 5,
};

void x86_code_init(struct x86_code *code, uint64_t address, int16_t depth)
{
    code->address = address;
    code->size = code->step_count = 0;
    code->depth = depth;
    code->out_of_reach = false;
}

void x86_put_byte(struct x86_code *code, uint8_t byte)
{
    code->bytes[code->size++] = byte;
}

static void store_i32(struct x86_code *code, size_t offset, int64_t value)
{
    code->out_of_reach |= !fits_i32(value);
    memcpy(code->bytes + offset, &(int32_t){(int32_t)value}, sizeof(int32_t));
}

void x86_put_i32(struct x86_code *code, int64_t value)
{
    store_i32(code, code->size, value);
    code->size += 4;
}

/* The distance to `target` from an instruction that ends `remaining` bytes further on. */
static int64_t distance_to(const struct x86_code *code, uint64_t target, size_t remaining)
{
    return (int64_t)(target - (code->address + code->size + remaining));
}

static void put_distance(struct x86_code *code, uint64_t target, bool is_short)
{
    int64_t distance = distance_to(code, target, is_short ? 1 : 4);
    if (is_short) {
        code->out_of_reach |= !fits_i8(distance);
        x86_put_byte(code, (uint8_t)distance);
    } else {
        x86_put_i32(code, distance);
    }
}

void x86_put_relocated(struct x86_code *code, struct span instruction, uint8_t field_offset, uint64_t target)
{
    memcpy(code->bytes + code->size, instruction.bytes, instruction.size);
    store_i32(code, code->size + field_offset, distance_to(code, target, instruction.size));
    code->size += (uint8_t)instruction.size;
}

void x86_put_jump(struct x86_code *code, uint64_t target, bool is_short)
{
    x86_put_byte(code, is_short ? 0xeb : 0xe9);
    put_distance(code, target, is_short);
}

static bool counts_in_ecx(uint8_t condition)
{
    return condition >= X86_COUNTING + 4;
}

/* Encodes `loop`, `loope`, `loopne` or `jrcxz`. An address-size prefix makes them count in ecx. The long form is:
 *
 *         loop  1f
 *         jmp   2f          8-bit distance
 *     1:  jmp   target      32-bit distance
 *     2:
 */
static void put_counting_branch(struct x86_code *code, uint8_t condition, uint64_t target, bool is_short)
{
    if (counts_in_ecx(condition))
        x86_put_byte(code, 0x67);
    x86_put_byte(code, 0xe0 | (condition & 3));
    if (is_short) {
        put_distance(code, target, true);
        return;
    }
    x86_put_byte(code, X86_SHORT_JUMP_SIZE);
    x86_put_jump(code, code->address + code->size + X86_SHORT_JUMP_SIZE + X86_JUMP_SIZE, true);
    x86_put_jump(code, target, false);
}

void x86_put_branch(struct x86_code *code, uint8_t condition, uint64_t target, bool is_short)
{
    if (condition >= X86_COUNTING) {
        put_counting_branch(code, condition, target, is_short);
        return;
    }
    if (!is_short)
        x86_put_byte(code, 0x0f);
    x86_put_byte(code, (is_short ? 0x70 : 0x80) | condition);
    put_distance(code, target, is_short);
}

uint8_t x86_branch_size(uint8_t condition, bool is_short)
{
    struct x86_code code;
    x86_code_init(&code, 0, 0);
    x86_put_branch(&code, condition, 0, is_short);
    return code.size;
}

void x86_put_call(struct x86_code *code, uint64_t target)
{
    x86_put_byte(code, 0xe8);
    put_distance(code, target, false);
}

struct x86_operand x86_in_register(uint8_t reg)
{
    return (struct x86_operand){.kind = X86_OPERAND_REGISTER, .base = reg, .index = X86_NO_REGISTER};
}

struct x86_operand x86_at_offset(uint8_t base, int32_t offset)
{
    return (struct x86_operand){.kind = X86_OPERAND_MEMORY, .value = offset, .base = base, .index = X86_NO_REGISTER};
}

struct x86_operand x86_at_address(uint64_t address)
{
    struct x86_operand operand = x86_at_offset(X86_NO_REGISTER, 0);
    operand.value = (int64_t)address;
    operand.is_rip_relative = true;
    return operand;
}

/* The bit that the REX prefix needs for r8 to r15. */
static uint8_t extension_bit(uint8_t reg)
{
    return reg != X86_NO_REGISTER && reg >= 8;
}

/* Appends a ModRM or a SIB byte. Both have fields of 2, 3 and 3 bits. */
static void put_fields(struct x86_code *code, uint8_t high, uint8_t middle, uint8_t low)
{
    x86_put_byte(code, (uint8_t)(high << 6 | (middle & 7) << 3 | (low & 7)));
}

/* Appends the ModRM byte, any SIB byte and the displacement of a memory operand that is not RIP-relative. */
static void put_memory(struct x86_code *code, uint8_t reg, struct x86_operand memory)
{
    bool has_base = memory.base != X86_NO_REGISTER;
    bool has_index = memory.index != X86_NO_REGISTER;
    bool is_short = has_base && (has_index ? memory.scale == 1 && !memory.value : fits_i8(memory.value));
    uint8_t mode = is_short ? 1 : 2;
    if (has_base && !has_index && (memory.base & 7) != HAS_SIB) {
        put_fields(code, mode, reg, memory.base);
    } else {
        put_fields(code, has_base ? mode : 0, reg, HAS_SIB);
        put_fields(code, has_index ? (uint8_t)__builtin_ctz(memory.scale) : 0,
                   has_index ? memory.index : NO_INDEX_FIELD, has_base ? memory.base : NO_BASE_FIELD);
    }
    if (is_short)
        x86_put_byte(code, (uint8_t)memory.value);
    else
        x86_put_i32(code, memory.value);
}

void x86_put_operation(struct x86_code *code, uint8_t opcode, bool is_wide, uint8_t reg, struct x86_operand operand,
                       uint8_t immediate_size)
{
    uint8_t rex = (uint8_t)((is_wide ? REX_WIDE : 0) | extension_bit(reg) << 2 | extension_bit(operand.index) << 1 |
                            extension_bit(operand.base));
    if (operand.segment_prefix)
        x86_put_byte(code, operand.segment_prefix);
    if (rex)
        x86_put_byte(code, REX | rex);
    x86_put_byte(code, opcode);
    if (operand.kind == X86_OPERAND_REGISTER) {
        put_fields(code, 3, reg, operand.base);
    } else if (operand.is_rip_relative) {
        put_fields(code, 0, reg, NO_BASE_FIELD);
        x86_put_i32(code, distance_to(code, (uint64_t)operand.value, 4U + immediate_size));
    } else {
        put_memory(code, reg, operand);
    }
}

void x86_put_set_address(struct x86_code *code, uint8_t reg, uint64_t address)
{
    x86_put_operation(code, X86_OPCODE_LEA, true, reg, x86_at_address(address), 0);
}

void x86_put_set_integer(struct x86_code *code, uint8_t reg, int32_t value)
{
    x86_put_operation(code, X86_OPCODE_SET, value < 0, 0, x86_in_register(reg), 4);
    x86_put_i32(code, value);
}

void x86_note_stack_change(struct x86_code *code, int16_t bytes)
{
    code->depth = (int16_t)(code->depth + bytes);
    code->steps[code->step_count++] = (struct x86_stack_step){code->size, code->depth};
}

void x86_put_lower_stack(struct x86_code *code, int16_t bytes)
{
    x86_put_operation(code, X86_OPCODE_LEA, true, X86_RSP, x86_at_offset(X86_RSP, -bytes), 0);
    x86_note_stack_change(code, bytes);
}

static void put_stack_operation(struct x86_code *code, uint8_t opcode, uint8_t reg, int16_t change)
{
    if (extension_bit(reg))
        x86_put_byte(code, REX | 1);
    x86_put_byte(code, opcode | (reg & 7));
    x86_note_stack_change(code, change);
}

void x86_put_push(struct x86_code *code, uint8_t reg)
{
    put_stack_operation(code, 0x50, reg, 8);
}

void x86_put_pop(struct x86_code *code, uint8_t reg)
{
    put_stack_operation(code, 0x58, reg, -8);
}
