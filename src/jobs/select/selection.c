/* Decides for each file and each function whether a selection admits it, and by which rule. */
#include "jobs/select/selection.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "binary/x86/format.h"
#include "report/names.h"
#include "rewrite/prototypes/spec.h"
#include "symbolize/debug_file.h"

#include <string.h>

enum {
    TINY_FUNCTION = 10, /* instructions; the probes would take many times as long */
    MODULE_RULES = 1 << RULE_MODULE_INCLUDE | 1 << RULE_MODULE_EXCLUDE | 1 << RULE_MODULE_RESTRICT |
                   1 << RULE_INTERNAL_MODULE_INCLUDE,
    FUNCTION_RULES = 1 << RULE_FUNCTION_INCLUDE | 1 << RULE_FUNCTION_EXCLUDE | 1 << RULE_FUNCTION_RESTRICT |
                     1 << RULE_INTERNAL_FUNCTION_INCLUDE | 1 << RULE_STACKS | 1 << RULE_WITHIN | 1 << RULE_VALUES,
    EXCLUDING_RULES = 1 << RULE_MODULE_EXCLUDE | 1 << RULE_FUNCTION_EXCLUDE | 1 << RULE_INSTRUCTION_EXCLUDE,
    BODY_RULES = 1 << RULE_CALLER_INCLUDE | 1 << RULE_INSTRUCTION_EXCLUDE,
};

static bool has(uint32_t rules, enum rule_kind kind)
{
    return rules >> kind & 1;
}

/* Which of these rules match. Every pattern is tried, so that none is reported as matching nothing. */
static uint32_t match(struct selection *selection, uint32_t rules, const char *text)
{
    uint32_t matched = 0;
    vector_for_each (pattern, &selection->patterns) {
        if (has(rules, pattern->kind) && regexec(&pattern->expression, text, 0, NULL, 0) == 0) {
            pattern->outcome.has_matched = pattern->matches_function = true;
            matched |= 1U << pattern->kind;
        }
    }
    return matched;
}

static uint32_t match_path(struct selection *selection, const char *path)
{
    return match(selection, MODULE_RULES, path) | match(selection, MODULE_RULES, path_base_name(path));
}

/* Turns to another function of the same file. */
static void forget_function(struct selection *selection)
{
    vector_for_each (pattern, &selection->patterns)
        pattern->matches_function = pattern->matches_file;
}

/* Turns to another file. */
static uint32_t match_file(struct selection *selection, const struct image *image)
{
    vector_for_each (pattern, &selection->patterns)
        pattern->matches_function = false;
    char *real = selection->given & MODULE_RULES ? realpath(image->path, NULL) : NULL;
    uint32_t matched = match_path(selection, image->path) | (real ? match_path(selection, real) : 0);
    free(real);
    vector_for_each (pattern, &selection->patterns)
        pattern->matches_file = pattern->matches_function;
    return matched;
}

static uint32_t match_name(struct selection *selection, uint32_t rules, const char *symbol, uint64_t address)
{
    char *raw = function_display_name(symbol, address);
    char *readable = readable_name(symbol, address);
    uint32_t matched = match(selection, rules, raw) | (strcmp(raw, readable) ? match(selection, rules, readable) : 0);
    free(readable);
    free(raw);
    return matched;
}

static bool has_source_lines(const struct image *image)
{
    struct build_id id = image_build_id(image);
    struct image debug = {0};
    bool has_lines = image_has_dwarf(image) || debug_file_open(&id, image, &debug);
    image_close(&debug);
    return has_lines;
}

/* Tells each pattern that asked for the function what became of it. `symbol` may be NULL. */
static void note_outcome(struct selection *selection, enum obstacle obstacle, const struct symbol *symbol,
                         uint64_t address, const char *path)
{
    vector_for_each (pattern, &selection->patterns) {
        if (!pattern->matches_function || has(EXCLUDING_RULES, pattern->kind))
            continue;
        char *name = readable_name(symbol ? symbol->name : NULL, address);
        outcome_note(&pattern->outcome, pattern->text, obstacle, name, path);
        free(name);
    }
}

/* `--values auto` asks for no function. */
static bool asks_for_functions(const struct selection *selection)
{
    vector_for_each (pattern, &selection->patterns)
        if (pattern->kind != RULE_VALUES || strcmp(pattern->text, AUTOMATIC_VALUES) != 0)
            return true;
    return false;
}

void selection_note_file_left_out(struct selection *selection, const struct image *image, enum obstacle obstacle)
{
    symbol_vector symbols = {0};
    if (asks_for_functions(selection))
        image_read_symbols(image, &symbols);
    vector_for_each (symbol, &symbols) {
        if (!symbol_is_function(symbol))
            continue;
        forget_function(selection);
        if (selection->given & FUNCTION_RULES)
            match_name(selection, FUNCTION_RULES, symbol->name, symbol->address);
        note_outcome(selection, obstacle, symbol, symbol->address, image->path);
    }
    vector_deinit(&symbols);
}

/* A module pattern that misses the file's path may still match one of its source files. */
static enum obstacle file_obstacle(struct selection *selection, const struct image *image, bool with_internal)
{
    uint32_t matched = match_file(selection, image);
    bool is_wanted = has(matched, RULE_MODULE_INCLUDE) || has(matched, RULE_MODULE_RESTRICT) ||
                     has(matched, RULE_INTERNAL_MODULE_INCLUDE) ||
                     has(selection->given, RULE_INTERNAL_FUNCTION_INCLUDE);
    if (has(matched, RULE_MODULE_EXCLUDE))
        return OBSTACLE_MODULE_EXCLUDE;
    if (has(selection->given & ~matched, RULE_MODULE_RESTRICT) && !has_source_lines(image))
        return OBSTACLE_MODULE_RESTRICT;
    if (is_wanted || with_internal || !library_is_internal(&selection->internal, image))
        return OBSTACLE_NONE;
    bool may_be_wanted = has(selection->given, RULE_INTERNAL_MODULE_INCLUDE) && has_source_lines(image);
    return may_be_wanted ? OBSTACLE_NONE : OBSTACLE_INTERNAL_LIBRARY;
}

bool selection_admits_file(struct selection *selection, const struct image *image, bool with_internal)
{
    enum obstacle obstacle = file_obstacle(selection, image, with_internal);
    if (obstacle)
        selection_note_file_left_out(selection, image, obstacle);
    return !obstacle;
}

static struct source_map *source_of(struct selector *selector)
{
    if (!selector->sources) {
        selector->sources = &selector->own_sources;
        error_destroy(source_map_open(selector->program->image->path, selector->sources));
    }
    return selector->sources;
}

const struct symbol *selector_symbol(struct selector *selector, const struct function *function)
{
    const struct symbol *symbol = program_symbol_at(selector->program, function->address);
    return symbol ? symbol : source_map_function_at(source_of(selector), function->address);
}

bool selection_needs_internal_libraries(const struct selection *selection, enum selection_defaults defaults)
{
    return defaults != SELECT_ALL || has(selection->given, RULE_INTERNAL_LIBRARY_APPEND);
}

void selector_init(struct selection *selection, const struct program *program, struct source_map *sources,
                   enum selection_defaults defaults, struct selector *selector)
{
    *selector = (struct selector){selection, program, sources, .traces_calls = defaults != SELECT_ALL,
                                  .file_matches = match_file(selection, program->image)};
    if (!selection_needs_internal_libraries(selection, defaults))
        return;
    if (!library_is_internal(&selection->internal, program->image))
        selector->is_internal = find_internal_functions(&selection->internal, program, &source_of(selector)->symbols,
                                                        selector->traces_calls);
    else
        selector->is_internal_library = defaults == SELECT_FOR_CALLS;
}

void selector_deinit(struct selector *selector)
{
    source_map_close(&selector->own_sources);
    free(selector->is_internal);
}

/* What the rules look at. */
struct facts {
    const struct symbol *symbol;
    uint32_t matched;
    uint64_t instructions;
    bool may_take_long; /* it loops, calls, makes a system call, or jumps out of itself */
};

static uint32_t match_callee(struct selector *selector, const struct function *caller,
                             const struct x86_outline *outline)
{
    const struct program *program = selector->program;
    const struct relocation *import = program_import_of_branch_at(program, outline->address);
    const struct function *callee = x86_is_direct(outline) ? program_function_at(program, outline->target) : NULL;
    if (import)
        return match_name(selector->selection, 1 << RULE_CALLER_INCLUDE, import_name(program->image, import), 0);
    if (!callee || callee->address != outline->target || (callee == caller && outline->flow != X86_CALL))
        return 0;
    const struct symbol *symbol = selector_symbol(selector, callee);
    return match_name(selector->selection, 1 << RULE_CALLER_INCLUDE, symbol ? symbol->name : NULL, callee->address);
}

static bool may_take_long(const struct fragment *fragment, const struct x86_outline *outline)
{
    if (outline->flow == X86_JUMP || outline->flow == X86_BRANCH)
        return outline->target <= outline->address || !fragment_holds(fragment, outline->target);
    return x86_is_call(outline->flow) || outline->flow == X86_INDIRECT_JUMP || outline->flow == X86_SYSTEM_CALL;
}

static void read_body(struct selector *selector, const struct function *function, struct facts *facts)
{
    const struct program *program = selector->program;
    struct selection *selection = selector->selection;
    struct instruction_walk walk;
    instruction_walk_init(program, function, &walk);
    uint64_t enough = selection->given & BODY_RULES ? UINT64_MAX : max_u64(selection->min_instructions, TINY_FUNCTION);
    for (struct x86_outline outline; facts->instructions < enough && next_instruction(&walk, &outline);) {
        facts->instructions += !x86_is_padding(&outline);
        facts->may_take_long |= may_take_long(walk.fragment, &outline);
        if (has(selection->given, RULE_INSTRUCTION_EXCLUDE))
            facts->matched |=
                match(selection, 1 << RULE_INSTRUCTION_EXCLUDE,
                      x86_format(fragment_code(program, walk.fragment), outline.address, outline.address).letters);
        if (has(selection->given, RULE_CALLER_INCLUDE) && outline.flow != X86_NEXT)
            facts->matched |= match_callee(selector, function, &outline);
    }
}

/* Which of these rules match any of the function's names. */
static uint32_t match_function(const struct selector *selector, uint32_t rules, const struct function *function,
                               const struct symbol *symbol)
{
    if (!(selector->selection->given & rules))
        return 0;
    uint32_t matched = match_name(selector->selection, rules, symbol ? symbol->name : NULL, function->address);
    const symbol_vector *symbols = &selector->program->symbols;
    for (size_t i = vector_lower_bound(symbols, function->address) + 1;
         i < symbols->count && symbols->items[i].address == function->address; i++)
        matched |= match_name(selector->selection, rules, symbols->items[i].name, 0);
    return matched;
}

static struct facts gather_facts(struct selector *selector, const struct function *function)
{
    struct selection *selection = selector->selection;
    struct facts facts = {selection->given ? selector_symbol(selector, function) : NULL, selector->file_matches};
    forget_function(selection);
    facts.matched |= match_function(selector, FUNCTION_RULES, function, facts.symbol);
    if (selection->given & MODULE_RULES) {
        source_frame_vector frames = {0};
        source_map_find(source_of(selector), function->address, &frames);
        facts.matched |= vector_last(&frames)->file ? match_path(selection, vector_last(&frames)->file) : 0;
        vector_deinit(&frames);
    }
    if (selector->traces_calls || (selection->given & BODY_RULES) || selection->min_instructions)
        read_body(selector, function, &facts);
    return facts;
}

static enum obstacle exclusion(const struct selector *selector, const struct function *function, uint32_t matched)
{
    uint32_t missed = selector->selection->given & ~matched;
    bool may_be_internal = !has(matched, RULE_INTERNAL_FUNCTION_INCLUDE) && !has(matched, RULE_INTERNAL_MODULE_INCLUDE);
    bool is_file_wanted =
        has(selector->file_matches, RULE_MODULE_INCLUDE) || has(selector->file_matches, RULE_MODULE_RESTRICT);
    if (has(matched, RULE_MODULE_EXCLUDE))
        return OBSTACLE_MODULE_EXCLUDE;
    if (has(matched, RULE_FUNCTION_EXCLUDE))
        return OBSTACLE_FUNCTION_EXCLUDE;
    if (has(matched, RULE_INSTRUCTION_EXCLUDE))
        return OBSTACLE_INSTRUCTION_EXCLUDE;
    if (has(missed, RULE_MODULE_RESTRICT))
        return OBSTACLE_MODULE_RESTRICT;
    if (has(missed, RULE_FUNCTION_RESTRICT))
        return OBSTACLE_FUNCTION_RESTRICT;
    if (may_be_internal && selector->is_internal_library && !is_file_wanted)
        return OBSTACLE_INTERNAL_LIBRARY;
    if (may_be_internal && selector->is_internal &&
        selector->is_internal[function - selector->program->functions.items])
        return OBSTACLE_LINKED_IN;
    return OBSTACLE_NONE;
}

static const char *inclusion(uint32_t matched)
{
    if (has(matched, RULE_FUNCTION_INCLUDE))
        return "matches --function-include";
    if (has(matched, RULE_MODULE_INCLUDE))
        return "matches --module-include";
    if (has(matched, RULE_INTERNAL_FUNCTION_INCLUDE))
        return "matches --internal-function-include";
    if (has(matched, RULE_WITHIN))
        return "matches --within";
    if (has(matched, RULE_VALUES))
        return "matches --values";
    if (has(matched, RULE_STACKS))
        return "matches --stacks";
    return has(matched, RULE_CALLER_INCLUDE) ? "calls a function that matches --caller-include" : NULL;
}

/* The bit for a symbol's linkage. Bits are in the order in which the help of --linkage lists its choices. */
static uint32_t linkage_bit(const struct symbol *symbol)
{
    if (!symbol || symbol->binding == STB_GNU_UNIQUE)
        return symbol ? 16 : 1;
    return symbol->binding == STB_GLOBAL ? 2 : 4U << (symbol->binding == STB_WEAK);
}

static uint32_t visibility_bit(const struct symbol *symbol)
{
    static const uint8_t bits[] = {[STV_DEFAULT] = 2, [STV_HIDDEN] = 4, [STV_PROTECTED] = 8, [STV_INTERNAL] = 16};
    return symbol ? bits[symbol->visibility] : 1;
}

static enum obstacle shortcoming(const struct selector *selector, const struct facts *facts)
{
    const struct selection *selection = selector->selection;
    if (selection->linkages && !(selection->linkages & linkage_bit(facts->symbol)))
        return OBSTACLE_LINKAGE;
    if (selection->visibilities && !(selection->visibilities & visibility_bit(facts->symbol)))
        return OBSTACLE_VISIBILITY;
    if (has(selection->given, RULE_MIN_INSTRUCTIONS))
        return facts->instructions < selection->min_instructions ? OBSTACLE_MIN_INSTRUCTIONS : OBSTACLE_NONE;
    bool is_tiny = selector->traces_calls && facts->instructions < TINY_FUNCTION && !facts->may_take_long;
    return is_tiny && !has(facts->matched, RULE_FUNCTION_RESTRICT) ? OBSTACLE_TINY : OBSTACLE_NONE;
}

struct verdict selector_decide(struct selector *selector, const struct function *function)
{
    struct facts facts = gather_facts(selector, function);
    enum obstacle obstacle =
        function->stay_reason ? OBSTACLE_CANNOT_MOVE : exclusion(selector, function, facts.matched);
    const char *favour = inclusion(facts.matched);
    obstacle = obstacle || favour ? obstacle : shortcoming(selector, &facts);
    note_outcome(selector->selection, obstacle, facts.symbol, function->address, selector->program->image->path);
    if (obstacle)
        return (struct verdict){.must_stay = function->stay_reason || (facts.matched & EXCLUDING_RULES),
                                .rule = function->stay_reason ? stay_reason_text(function->stay_reason)
                                                              : obstacle_text(obstacle)};
    if (!favour && has(facts.matched, RULE_FUNCTION_RESTRICT))
        favour = "matches --function-restrict";
    return (struct verdict){true, has(facts.matched, RULE_STACKS), has(facts.matched, RULE_WITHIN), !favour,
                            .rule = favour ? favour : "no rule leaves it out"};
}

uint32_t selector_match_import(struct selector *selector, const char *name)
{
    if (!(selector->selection->given & FUNCTION_RULES))
        return 0;
    forget_function(selector->selection);
    char *marked = text_format("%s@plt", name);
    uint32_t matched =
        match_name(selector->selection, FUNCTION_RULES, name, 0) | match(selector->selection, FUNCTION_RULES, marked);
    free(marked);
    return matched;
}

void selector_note_import(struct selector *selector, const char *name)
{
    if (selector_match_import(selector, name))
        note_outcome(selector->selection, OBSTACLE_NONE, &(struct symbol){.name = name}, 0,
                     selector->program->image->path);
}

void select_functions(struct selection *selection, const struct program *program, struct source_map *sources,
                      enum selection_defaults defaults, index_vector *functions)
{
    struct selector selector;
    selector_init(selection, program, sources, defaults, &selector);
    for (uint32_t i = 0; i < program->functions.count; i++)
        if (selector_decide(&selector, &program->functions.items[i]).is_selected)
            vector_push(functions, i);
    selector_deinit(&selector);
}
