/* The table of the optimizer's passes. Users type these names, so they must not change. */
#include "rewrite/layout/options.h"

#include <string.h>

const struct layout_pass_info layout_passes[PASS_COUNT] = {
    [PASS_LABEL_ENTRIES] = {"label-entries", "lead computed gotos from the original back into the copy"},
    [PASS_PLT_BYPASS] = {"plt-bypass", "call imports through the GOT, and the file's own exports directly"},
    [PASS_CALL_PROMOTION] = {"call-promotion", "test a function pointer for its usual targets, and call them directly"},
    [PASS_COLD_TRIMMING] = {"cold-trimming", "leave blocks that never ran out of a copy, and use their originals"},
    [PASS_SWITCH_PEELING] = {"switch-peeling", "test for the usual cases of a switch before using its jump table"},
    [PASS_JUMP_THREADING] = {"jump-threading", "send a branch that leads to a jump straight to that jump's target"},
    [PASS_INLINING] = {"inlining", "copy small functions, and early exits of large ones, into hot callers"},
    [PASS_BLOCK_ORDER] = {"block-order", "order a function's blocks so that hot paths fall through"},
    [PASS_SPLITTING] = {"splitting", "move blocks that ran seldom or never away from the hot code"},
    [PASS_TAIL_DUPLICATION] = {"tail-duplication", "replace a hot jump to a short block by a duplicate of that block"},
    [PASS_FUNCTION_ORDER] = {"function-order", "put callers near their callees, and the densest code first"},
    [PASS_PREFAULT] = {"prefault", "fault a large file's relocated data in at once"},
};

bool layout_disable_pass(struct layout_options *options, const char *name)
{
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++) {
        if (!strcmp(name, layout_passes[pass].name)) {
            options->disabled_passes |= UINT32_C(1) << pass;
            return true;
        }
    }
    return false;
}
