/* The optimizer's passes by name, and the options that turn them off.
 *
 * Every pass takes a correct plan and leaves a correct plan, so any set of them may be disabled. That helps to find
 * the pass behind a wrong or slow result, and lets a test prove that an effect is due to one pass. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In the order in which the passes first run. */
enum layout_pass {
    PASS_LABEL_ENTRIES,
    PASS_PLT_BYPASS,
    PASS_CALL_PROMOTION,
    PASS_COLD_TRIMMING,
    PASS_SWITCH_PEELING,
    PASS_JUMP_THREADING,
    PASS_INLINING,
    PASS_BLOCK_ORDER,
    PASS_SPLITTING,
    PASS_TAIL_DUPLICATION,
    PASS_FUNCTION_ORDER,
    PASS_PREFAULT,
    PASS_COUNT,
};

struct layout_pass_info {
    const char *name;        /* as the user gives it to --disable-pass */
    const char *description; /* one line, for help texts */
};

extern const struct layout_pass_info layout_passes[PASS_COUNT];

enum {
    DEFAULT_CODE_BUDGET = 100 /* percent */
};

/* A zeroed value runs every pass, with the default budget. */
struct layout_options {
    uint32_t disabled_passes; /* bit N stands for pass N of enum layout_pass */
    uint32_t code_budget;     /* a percentage that scales how much code the passes may add for a gain; zero means 100 */
};

/* Disables the pass with this name. Returns false if there is no such pass. */
bool layout_disable_pass(struct layout_options *options, const char *name);

static inline bool layout_runs_pass(const struct layout_options *options, enum layout_pass pass)
{
    return !(options->disabled_passes >> pass & 1);
}
