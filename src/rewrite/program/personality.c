/* Decides which functions may be split into hot and cold parts, by their personality routines.
 *
 * A copy in several parts has an exception table for each, and a landing pad may then lie below the part that
 * throws, at an offset that wraps around. Not every personality routine accepts that: D's chains two exceptions in
 * flight only if their stack frames have the same table. So a function is split only if its routine is known to
 * accept it. */
#include "rewrite/program/pins.h"

#include <string.h>

/* The CIE holds the routine's address, or that of a word which the loader fills in. */
static const char *personality_name(const struct program *program, const struct cfi_cie *cie)
{
    if (!cie->personality_is_indirect)
        return program_callee_name(program, cie->personality);
    const struct relocation *relocation = relocation_at(&program->relocations, cie->personality);
    if (relocation && relocation->symbol)
        return import_name(program->image, relocation);
    return program_callee_name(program, pointer_target(program, cie->personality));
}

/* The routines of C++, C and Rust look at nothing but the one call site that they find, and add its offsets in 64
 * bits. */
static bool accepts_split_tables(const char *name)
{
    static const char *const known[] = {"__gxx_personality_v0", "__gcc_personality_v0", "rust_eh_personality"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(name, known[i]) == 0)
            return true;
    return false;
}

/* Whether some landing pad lies outside the function or at its very start. A table of forward offsets, in which zero
 * means no pad, cannot express those. */
static bool has_foreign_landing_pad(const struct program *program, const struct function *function)
{
    address_vector pads = function_landing_pads(program, function);
    bool has_foreign = false;
    vector_for_each (pad, &pads)
        has_foreign |= program_function_at(program, *pad) != function || *pad == function->address;
    vector_deinit(&pads);
    return has_foreign;
}

void check_personalities(struct program *program)
{
    VECTOR(bool) is_unknown = {0}; /* by CIE */
    vector_for_each (cie, &program->eh_frame.cies)
        vector_push(&is_unknown, cie->personality && !accepts_split_tables(personality_name(program, cie)));
    vector_for_each (function, &program->functions) {
        const struct cfi_entry *fde = function_first_fragment(program, function)->unwind_entry;
        function->must_stay_whole = fde && is_unknown.items && is_unknown.items[fde->cie];
        if (function->must_stay_whole && has_foreign_landing_pad(program, function))
            pin_function_at(program, function->address, STAY_EXCEPTION_TABLE);
    }
    vector_deinit(&is_unknown);
}
