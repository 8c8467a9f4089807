/* Evaluates the DWARF expressions that unwind information uses, on a small stack machine. Any fault ends the walk. */
#include "unwind/rule.h"

#include <dwarf.h>

enum {
    STACK_SIZE = 16,
    MAX_STEPS = 256, /* an expression can loop */
};

struct machine {
    struct unwind_walk *walk;
    const struct unwind_registers *registers;
    struct cursor program;
    uint64_t stack[STACK_SIZE];
    uint32_t depth;
    enum unwind_end end;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth < STACK_SIZE)
        machine->stack[machine->depth++] = value;
    else
        machine->end = UNWIND_NO_RULE;
}

static uint64_t peek(struct machine *machine, uint32_t below_top)
{
    if (below_top < machine->depth)
        return machine->stack[machine->depth - 1 - below_top];
    machine->end = UNWIND_NO_RULE;
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= machine->depth > 0;
    return value;
}

static void push_register(struct machine *machine, uint64_t number, int64_t offset)
{
    if (register_is_known(machine->registers, number))
        push(machine, machine->registers->values[number] + (uint64_t)offset);
    else
        machine->end = UNWIND_NEEDS_REGISTER;
}

static void dereference(struct machine *machine, size_t size)
{
    uint64_t value = 0;
    if (size > sizeof value || !unwind_read(machine->walk, pop(machine), size, &value))
        machine->end = UNWIND_BAD_STACK;
    push(machine, value);
}

static uint64_t compare(uint8_t opcode, int64_t a, int64_t b)
{
    bool holds_if_less = opcode == DW_OP_lt || opcode == DW_OP_le || opcode == DW_OP_ne;
    bool holds_if_equal = opcode == DW_OP_eq || opcode == DW_OP_le || opcode == DW_OP_ge;
    bool holds_if_greater = opcode == DW_OP_gt || opcode == DW_OP_ge || opcode == DW_OP_ne;
    return (a < b && holds_if_less) || (a == b && holds_if_equal) || (a > b && holds_if_greater);
}

/* Pops two values, and applies a binary operator. An unknown opcode ends up here too, and fails. */
static uint64_t combine(struct machine *machine, uint8_t opcode)
{
    uint64_t b = pop(machine);
    uint64_t a = pop(machine);
    switch (opcode) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        return b + 1 > 1 ? (uint64_t)((int64_t)a / (int64_t)b) : a * b;
    case DW_OP_mod:
        return b ? a % b : 0;
    case DW_OP_shl:
        return a << (b & 63);
    case DW_OP_shr:
        return a >> (b & 63);
    case DW_OP_shra:
        return (uint64_t)((int64_t)a >> (b & 63));
    default:
        if (opcode < DW_OP_eq || opcode > DW_OP_ne)
            machine->end = UNWIND_NO_RULE;
        return compare(opcode, (int64_t)a, (int64_t)b);
    }
}

/* Reads the operand of a DW_OP_const*. Those opcodes come in pairs, unsigned then signed, for 1, 2, 4 and 8 bytes and
 * then for LEB128. */
static uint64_t read_constant(struct cursor *program, uint8_t opcode)
{
    bool is_signed = (opcode - DW_OP_const1u) % 2;
    if (opcode >= DW_OP_constu)
        return cursor_leb(program, is_signed);
    uint32_t bits = 8U << (opcode - DW_OP_const1u) / 2;
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < bits; shift += 8)
        value |= (uint64_t)cursor_u8(program) << shift;
    uint64_t sign = is_signed ? UINT64_C(1) << (bits - 1) % 64 : 0;
    return (value ^ sign) - sign;
}

/* Moves the top of the stack below the next `count` values. */
static void sink(struct machine *machine, uint32_t count)
{
    uint64_t top = peek(machine, 0);
    peek(machine, count);
    for (uint32_t i = 1; machine->end == UNWIND_GOES_ON && i <= count; i++) {
        machine->stack[machine->depth - i] = machine->stack[machine->depth - i - 1];
        machine->stack[machine->depth - i - 1] = top;
    }
}

static void duplicate(struct machine *machine, uint8_t opcode)
{
    push(machine, peek(machine, opcode == DW_OP_pick ? cursor_u8(&machine->program) : opcode == DW_OP_over));
}

static void branch(struct machine *machine, bool is_taken)
{
    int16_t distance = (int16_t)cursor_u16(&machine->program);
    if (is_taken && !machine->program.failed)
        machine->program = cursor_at(machine->program.span, cursor_address(&machine->program) + (uint64_t)distance);
}

/* Pops one value, and applies a unary operator. */
static uint64_t change(struct machine *machine, uint8_t opcode)
{
    uint64_t value = pop(machine);
    if (opcode == DW_OP_plus_uconst)
        return value + cursor_uleb(&machine->program);
    if (opcode == DW_OP_not)
        return ~value;
    return opcode == DW_OP_neg || (int64_t)value < 0 ? -value : value;
}

static void run_operation(struct machine *machine, uint8_t opcode)
{
    struct cursor *program = &machine->program;
    if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) {
        push(machine, opcode - (uint64_t)DW_OP_lit0);
    } else if ((opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) || opcode == DW_OP_bregx) {
        uint64_t number = opcode == DW_OP_bregx ? cursor_uleb(program) : opcode - (uint64_t)DW_OP_breg0;
        push_register(machine, number, cursor_sleb(program));
    } else if (opcode >= DW_OP_const1u && opcode <= DW_OP_consts) {
        push(machine, read_constant(program, opcode));
    } else if (opcode == DW_OP_deref || opcode == DW_OP_deref_size) {
        dereference(machine, opcode == DW_OP_deref ? 8 : cursor_u8(program));
    } else if (opcode == DW_OP_dup || opcode == DW_OP_over || opcode == DW_OP_pick) {
        duplicate(machine, opcode);
    } else if (opcode == DW_OP_drop) {
        pop(machine);
    } else if (opcode == DW_OP_swap || opcode == DW_OP_rot) {
        sink(machine, 1U + (opcode == DW_OP_rot));
    } else if (opcode == DW_OP_skip || opcode == DW_OP_bra) {
        branch(machine, opcode == DW_OP_skip || pop(machine));
    } else if (opcode == DW_OP_plus_uconst || opcode == DW_OP_not || opcode == DW_OP_neg || opcode == DW_OP_abs) {
        push(machine, change(machine, opcode));
    } else if (opcode != DW_OP_nop) {
        push(machine, combine(machine, opcode));
    }
}

enum unwind_end evaluate(struct unwind_walk *walk, const struct cfi_rule *rule,
                         const struct unwind_registers *registers, uint64_t *value)
{
    struct machine machine = {walk,     registers, cursor_over((struct span){rule->expression, (size_t)rule->value, 0}),
                              {*value}, 1,         UNWIND_GOES_ON};
    for (uint32_t step = 0; step < MAX_STEPS && machine.end == UNWIND_GOES_ON && cursor_remaining(&machine.program);
         step++)
        run_operation(&machine, cursor_u8(&machine.program));
    if (machine.end != UNWIND_GOES_ON)
        return machine.end;
    *value = peek(&machine, 0);
    return machine.program.failed || cursor_remaining(&machine.program) ? UNWIND_NO_RULE : machine.end;
}
