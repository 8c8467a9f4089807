/* A rule is an unwind row compressed into one word, so that it can be cached. This header also declares the steps that
 * need a whole row. It is private to this folder.
 *
 *     bits 0 to 15    the CFA, in words above the stack pointer or the frame pointer
 *     bits 16 to 21   where the caller's frame pointer is, in words below the CFA; zero if it is still in its register
 *     bits 22 to 24   the kind
 *     bits 25 to 63   the tag, in the cache: the key's bits above the set's index, XOR the module's identity
 *
 * A key is one more than the address that is looked up, which makes a return address its own key. A module that can be
 * unloaded has an identity, so its rules simply stop matching once something else is in its place. */
#pragma once

#include "unwind/walk.h"

enum rule_kind {
    RULE_FROM_STACK_POINTER = 2, /* must differ from RULE_FROM_FRAME_POINTER in the low bit only */
    RULE_FROM_FRAME_POINTER = 3,
    RULE_OUTERMOST, /* the stack ends here */
    RULE_SIGNAL,    /* a ucontext_t lies at the stack pointer */
    RULE_FULL,      /* the row does not fit in a rule, and must be looked up */
    RULE_GUESS,     /* there is no row, so the frame pointer is tried */
};

enum {
    RULE_RBP_SHIFT = 16,
    RULE_MAX_RBP_DEPTH = 63,
    RULE_KIND_SHIFT = 22,
    RULE_TAG_SHIFT = 25,
    CONTEXT_REGISTERS_OFFSET = 40, /* of the general registers in a ucontext_t */
};

struct found_row {
    struct cfi_row row;
    struct span range; /* of the FDE; it has no bytes */
    bool is_signal_frame;
};

/* Finds the row for an address of the process. Returns false if the module has none that can be read. */
bool find_row(const struct unwind_module *module, uint64_t address, struct found_row *found);

/* Compresses a row into a rule without a tag. */
uint32_t rule_of_row(const struct found_row *found);

/* Turns a stack frame's registers into its caller's. They change only if it returns UNWIND_GOES_ON. */
enum unwind_end step_by_row(struct unwind_walk *walk, const struct cfi_row *row, struct unwind_registers *registers);

/* Runs the rule's DWARF expression. `value` is pushed on its stack first, and receives the result. */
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
