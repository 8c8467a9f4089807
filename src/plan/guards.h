/* Where a guard may stand before an indirect branch, and what it may change.
 *
 * A guard changes the status flags, and in position-independent code it needs a register. The callee is not known,
 * so the evidence is the whole file's: no function whose address is taken looks at them on entry, and the caller does
 * not look at them afterwards. Functions of other files are reached through the lazy binder too, which changes both. */
#pragma once

#include "plan/plan.h"
#include "x86/sequences.h"

/* What is known of one function. Zero it and set the first two. */
struct guard_site_rules {
    const struct program *program;
    const struct function *function;
    bool is_scanned;
    bool uses_guard_register;
    bool has_labels;
};

/* Whether the call or the tail call at `branch` may have a guard. With `is_constant`, the guard compares with an
 * address that is known now. */
bool guard_is_allowed(struct guard_site_rules *rules, uint64_t branch, bool is_constant, enum x86_scratch *scratch);
