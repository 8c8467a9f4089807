/* Applies --imports, and the rules on names to the imports. docs/tracing-imports.md gives the rules. */
#include "jobs/record/call_selection.h"

#include "base/memory.h"
#include "process/launch/loaded_files.h"
#include "rewrite/probes/import_thunks.h"

enum {
    /* These ask for more about certain functions. They are no request to trace all the others. */
    DETAIL_RULES = 1 << RULE_STACKS | 1 << RULE_WITHIN | 1 << RULE_VALUES,
};

/* Whether only imports are traced, apart from the functions that such a rule names. */
static bool traces_only_imports(const struct instrument_options *options)
{
    return options->traces_imports && !(options->selection->given & ~(uint32_t)DETAIL_RULES);
}

bool file_is_traced_unasked(const struct instrument_options *options, const struct image *image, bool with_internal)
{
    if (traces_only_imports(options) && is_static_program(image))
        options->listener->warn("%s: is linked statically, so it has no imports; select its functions instead",
                                image->path);
    if (!traces_only_imports(options) || is_dynamic_program(image))
        return selection_admits_file(options->selection, image, with_internal);
    if (!library_is_internal(&options->selection->internal, image))
        selection_note_file_left_out(options->selection, image, OBSTACLE_ONLY_IMPORTS);
    return false;
}

static bool has(uint32_t rules, enum rule_kind kind)
{
    return rules >> kind & 1;
}

/* A --function-restrict that names only functions of the file itself says nothing about its imports. */
static void select_imports(struct selector *selector, bool has_traced_function, traced_import_vector *selected)
{
    traced_import_vector all = {0};
    find_imported_functions(selector->program, &all);
    uint32_t given = selector->selection->given;
    uint32_t *matches = allocate(all.count, sizeof *matches);
    uint32_t any_matches = 0;
    for (size_t i = 0; i < all.count; i++)
        any_matches |= matches[i] = selector_match_import(selector, all.items[i].function.name);
    bool is_restricted =
        has(given, RULE_FUNCTION_RESTRICT) && (has(any_matches, RULE_FUNCTION_RESTRICT) || !has_traced_function);
    bool is_file_left_out = has(selector->file_matches, RULE_MODULE_EXCLUDE) ||
                            (has(given & ~selector->file_matches, RULE_MODULE_RESTRICT) && !has_traced_function);
    for (size_t i = 0; i < all.count; i++) {
        all.items[i].takes_stacks = has(matches[i], RULE_STACKS);
        all.items[i].is_within = has(matches[i], RULE_WITHIN);
        if (is_file_left_out || has(matches[i], RULE_FUNCTION_EXCLUDE) ||
            (is_restricted && !has(matches[i], RULE_FUNCTION_RESTRICT)))
            vector_deinit(&all.items[i].stubs);
        else
            vector_push(selected, all.items[i]);
    }
    vector_for_each (import, selected)
        selector_note_import(selector, import->function.name);
    free(matches);
    vector_deinit(&all);
}

void select_calls(const struct instrument_options *options, struct selector *selector, struct verdict *verdicts,
                  struct call_survey *survey)
{
    const struct program *program = selector->program;
    bool has_traced_function = false;
    call_survey_init(program, survey);
    for (size_t i = 0; i < program->functions.count; i++) {
        verdicts[i].is_selected &= !(verdicts[i].is_default && traces_only_imports(options));
        has_traced_function |= verdicts[i].is_selected;
        if (verdicts[i].is_selected)
            call_survey_trace(survey, &program->functions.items[i]);
    }
    if (options->traces_imports)
        select_imports(selector, has_traced_function, &survey->imports);
    if (has_traced_function || survey->imports.count)
        call_survey_complete(survey);
}
