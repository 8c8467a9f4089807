/* Follows one value forwards through a run of instructions, and notes what they do with it.
 *
 * This looks for signs and proves nothing: it follows the value through registers and one stack word, and loses it
 * anywhere else. */
#pragma once

#include "x86/decode.h"

enum x86_use {
    X86_USE_ACCESS = 1 << 0,     /* memory at or behind the value is read or written */
    X86_USE_COMPARISON = 1 << 1, /* of any kind */
    X86_USE_MEASURE = 1 << 2,    /* it is a term of a subtraction, or is compared for order */
    X86_USE_BASE = 1 << 3,       /* another register is added to it */
    X86_USE_STORE = 1 << 4,
    X86_USE_ORIGIN = 1 << 5,        /* it is subtracted from something, which gives an offset from it */
    X86_USE_RESUME_BEHIND = 1 << 6, /* it is raised by a constant, and then jumped to or put on the stack */
};

struct x86_value_uses {
    uint32_t uses;
    x86_state holders;             /* the registers that hold the value, give or take a constant */
    bool is_raised;                /* some holder has had a positive constant added */
    bool was_just_compared;        /* the flags are still those of the comparison */
    struct x86_operand stack_word; /* that holds the value too, if its kind is X86_OPERAND_MEMORY */
};

/* Starts with the instruction that produces the value: it loads it, has it as an immediate, or works on it in memory.
 */
void x86_value_uses_init(struct x86_value_uses *value, const struct x86_instruction *producer);

/* Takes the next instruction. Returns whether the value can still be followed. */
bool x86_value_uses_step(struct x86_value_uses *value, const struct x86_instruction *instruction);
