/* A frame's rule in one word, and the steps that need a whole row. Private to this folder.
 *
 *     bits 0 to 15    the CFA, in words above the stack pointer or the frame pointer
 *     bits 16 to 21   where the caller's frame pointer is, in words below the CFA; zero if it is still in its register
 *     bits 22 to 24   the kind
 *     bits 25 to 63   in the cache: the bits of the key that its place does not give, XOR the module's identity
 *
 * A key is one more than the address that is looked up, which makes a return address its own key. A module that can
 * be unloaded has an identity, so its rules simply stop matching once something else is in its place. */
#pragma once

#include "unwind/walk.h"

enum rule_kind {
    RULE_FROM_STACK_POINTER = 2,
    RULE_FROM_FRAME_POINTER = 3,
    RULE_OUTERMOST,
    RULE_SIGNAL, /* a ucontext_t lies at the stack pointer */
    RULE_FULL,   /* needs its row */
    RULE_GUESS,  /* has no row */
};

enum {
    RULE_SLOT_SHIFT = 16,
    RULE_MAX_SLOT = 63,
    RULE_KIND_SHIFT = 22,
    RULE_TAG_SHIFT = 25,
    CONTEXT_REGISTERS_OFFSET = 40,
};

struct found_row {
    struct cfi_row row;
    bool is_signal_frame;
};

bool find_row(const struct unwind_module *module, uint64_t address, struct found_row *found);
uint32_t rule_of_row(const struct found_row *found);

/* Turns a frame's registers into its caller's. */
enum unwind_end step_by_row(struct unwind_walk *walk, const struct cfi_row *row, struct unwind_registers *registers);

/* Runs a DWARF expression, whose stack starts with `value`. */
enum unwind_end evaluate(struct unwind_walk *walk, const struct cfi_rule *rule,
                         const struct unwind_registers *registers, uint64_t *value);

static inline uint32_t rule_of_kind(enum rule_kind kind)
{
    return (uint32_t)kind << RULE_KIND_SHIFT;
}

static inline bool register_is_known(const struct unwind_registers *registers, uint64_t number)
{
    return number < UNWIND_REGISTERS && (registers->known >> number & 1);
}
