/* Follows one value forwards through a sequence of instructions, and notes what they do with it. The rewriter uses
 * this to see whether a code address is only called, or is also compared, measured or read through.
 *
 * This looks for signs and proves nothing: it follows the value through registers and a few stack words, and loses
 * it anywhere else. */
#pragma once

#include "binary/x86/decode.h"

enum x86_use {
    X86_USE_ACCESS = 1 << 0,        /* memory at the value, or at a positive offset from it, is read or written */
    X86_USE_COMPARISON = 1 << 1,    /* it is compared, other than with a small constant */
    X86_USE_ORDER = 1 << 2,         /* a comparison asks which side is higher */
    X86_USE_END = 1 << 3,           /* something is subtracted from it */
    X86_USE_ORIGIN = 1 << 4,        /* it is subtracted from something */
    X86_USE_BASE = 1 << 5,          /* another register is added to it */
    X86_USE_ACCESS_BY_SUM = 1 << 6, /* memory at it plus another register is read or written */
    X86_USE_STORE = 1 << 7,         /* it is stored in memory, or pushed */
    X86_USE_RESUME_BEHIND = 1 << 8, /* it is raised by a constant, and then jumped to or put on the stack */
    X86_USE_MEASURE = X86_USE_ORDER | X86_USE_END | X86_USE_ORIGIN,
};

/* The eight bytes at `offset(base)`. */
struct x86_stack_word {
    int32_t offset;
    uint8_t base; /* rsp or rbp */
};

struct x86_value_uses {
    uint32_t uses;          /* the result: bits of enum x86_use */
    x86_state registers;    /* the registers that hold the value, give or take a constant */
    x86_state sums;         /* the registers that hold the value plus another register */
    bool is_raised;         /* a positive constant has been added to the value somewhere */
    bool was_just_compared; /* the flags are still those of a comparison of the value */
    uint8_t word_count;
    struct x86_stack_word words[4]; /* the stack words that hold the value */
};

/* Starts at the instruction that produces the value: it loads it, has it as an immediate, or works on it in memory. */
void x86_value_uses_init(struct x86_value_uses *value, const struct x86_instruction *producer);

/* Takes the next instruction. Returns whether the value can still be followed. */
bool x86_value_uses_step(struct x86_value_uses *value, const struct x86_instruction *instruction);

/* The state to follow the value with inside a callee, which has it only in the registers that pass arguments. */
struct x86_value_uses x86_value_uses_in_callee(const struct x86_value_uses *value);
