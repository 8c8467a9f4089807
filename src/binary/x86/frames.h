/* Works out a function's stack frame from its instructions, for code that has no unwind information.
 *
 * Each search follows direct branches, and tracks the registers and the stack words in terms of their values at its
 * start. It assumes the ABI: a callee keeps the callee-saved registers, and nothing writes the saved ones through a
 * pointer of unknown origin. It fails if two paths disagree on the stack pointer, or if the code is too long. */
#pragma once

#include "binary/x86/decode.h"

enum x86_whereabouts {
    X86_IS_LOST,
    X86_IS_IN_REGISTER,
    X86_IS_IN_FRAME,
};

/* Where the caller's value of a register is. */
struct x86_saved_register {
    enum x86_whereabouts whereabouts;
    int32_t place; /* a register, or an offset from the CFA */
};

/* The stack frame before some instruction runs. The CFA is `base` + `size`, and the return address lies below it. */
struct x86_frame {
    uint8_t base;
    int32_t size;
    struct x86_saved_register saved[X86_REGISTERS];
};

/* Finds the stack frame at `address` by following the code from there to its returns. A jump through `got`, the global
 * offset table, counts as a return. `is_in_call` says that `address` is a return address. */
bool x86_frame_from_exits(struct span code, uint64_t address, bool is_in_call, struct span got,
                          struct x86_frame *frame);

/* Finds it by following `function` from its first byte, which must be where it is called, to `address`. */
bool x86_frame_from_entry(struct span function, uint64_t address, struct x86_frame *frame);

/* In the same way, finds how far rbp lies above rsp at `address`. Fails where that varies, as after `alloca`. */
bool x86_frame_pointer_distance(struct span function, uint64_t address, int32_t *distance);

/* Whether the code at `entry` leads to `address` other than by calling it. */
bool x86_leads_to(struct span code, uint64_t entry, uint64_t address);
