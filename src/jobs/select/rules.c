/* Parses the rules of a selection from the command line, and warns of those that matched nothing. */
#include "base/memory.h"
#include "base/words.h"
#include "jobs/select/selection.h"
#include "rewrite/prototypes/spec.h"

#include <string.h>

const struct rule_spelling rule_spellings[RULE_KINDS] = {
    {"function-include", "REGEX", "admit matching functions, whatever their size, linkage and visibility"},
    {"function-exclude", "REGEX", "leave out matching functions"},
    {"function-restrict", "REGEX", "admit only matching functions"},
    {"module-include", "REGEX", "as --function-include, by ELF file or source file"},
    {"module-exclude", "REGEX", "leave out matching ELF files and source files"},
    {"module-restrict", "REGEX", "admit only matching ELF files and source files"},
    {"caller-include", "REGEX", "as --function-include, for the callers of matching functions"},
    {"instruction-exclude", "REGEX", "leave out functions with a matching instruction, in AT&T syntax"},
    {"internal-function-include", "REGEX", "admit matching functions though they are internal"},
    {"internal-module-include", "REGEX", "admit the functions of matching files though they are internal"},
    {"stacks", "REGEX", "for calls: add a native stack to each entry of matching functions"},
    {"within", "REGEX", "for calls and memory: record only during calls of matching functions"},
    {"values", "SPEC", "for calls: record arguments and results; `auto`, or REGEX(TYPE,...)=TYPE"},
    {"linkage", "LIST", "admit only these of unknown,global,local,weak,unique"},
    {"visibility", "LIST", "admit only these of unknown,default,hidden,protected,internal"},
    {"min-instructions", "N", "leave out smaller functions (for calls: 10, unless they loop or call)"},
    {"internal-library-append", "NAME", "count this library as internal, as the C and C++ runtimes are"},
    {"internal-library-remove", "NAME", "do not count this library as internal"},
    {"internal-library-deps", NULL, "count what internal libraries need as internal too"},
};

static struct error *add_pattern(struct selection *selection, enum rule_kind kind, const char *text, const char *regex)
{
    struct pattern pattern = {.text = text, .kind = kind};
    int failure = regcomp(&pattern.expression, regex, REG_EXTENDED | (kind == RULE_VALUES ? 0 : REG_NOSUB));
    if (failure) {
        char cause[128];
        regerror(failure, &pattern.expression, cause, sizeof cause);
        return error_usage("--%s '%s': %s; give an extended regular expression", rule_spellings[kind].name, text,
                           cause);
    }
    vector_push(&selection->patterns, pattern);
    return NULL;
}

/* `auto` admits no function, so it gets an expression that cannot match. */
static struct error *add_value_spec(struct selection *selection, const char *text)
{
    if (strcmp(text, AUTOMATIC_VALUES) == 0)
        return add_pattern(selection, RULE_VALUES, text, ".^");
    struct prototype prototype;
    size_t length = 0;
    TRY(parse_value_spec(text, &prototype, &length));
    char *regex = text_format("%.*s", (int)length, text);
    struct error *error = add_pattern(selection, RULE_VALUES, text, regex);
    free(regex);
    return error;
}

/* The choices are the last word of the rule's help. */
static struct error *add_choices(enum rule_kind kind, const char *text, uint32_t *chosen)
{
    const char *choices = strrchr(rule_spellings[kind].help, ' ') + 1;
    const char *first = text + strspn(text, ", ");
    for (const char *word = first; *word || word == first; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ", ");
        uint32_t index = find_choice(choices, word, length);
        if (index == NO_INDEX)
            return error_usage("--%s '%s': choose from %s", rule_spellings[kind].name, text, choices);
        *chosen |= 1U << index;
        word += length;
    }
    return NULL;
}

struct error *selection_add(struct selection *selection, enum rule_kind kind, const char *text)
{
    selection->given |= 1U << kind;
    switch (kind) {
    case RULE_VALUES:
        return add_value_spec(selection, text);
    case RULE_LINKAGE:
        return add_choices(kind, text, &selection->linkages);
    case RULE_VISIBILITY:
        return add_choices(kind, text, &selection->visibilities);
    case RULE_MIN_INSTRUCTIONS:
        return read_whole_number(rule_spellings[kind].name, text, &selection->min_instructions);
    case RULE_INTERNAL_LIBRARY_APPEND:
        vector_push(&selection->internal.appended, (char *)text);
        return NULL;
    case RULE_INTERNAL_LIBRARY_REMOVE:
        vector_push(&selection->internal.removed, (char *)text);
        return NULL;
    case RULE_INTERNAL_LIBRARY_DEPS:
        selection->internal.takes_needed = true;
        return NULL;
    default:
        return add_pattern(selection, kind, text, text);
    }
}

void selection_deinit(struct selection *selection)
{
    vector_for_each (pattern, &selection->patterns)
        regfree(&pattern->expression);
    vector_deinit(&selection->patterns);
    internal_libraries_deinit(&selection->internal);
}

static void warn_of_unknown_libraries(const struct selection *selection, enum rule_kind kind, const text_vector *names,
                                      const struct listener *listener)
{
    vector_for_each (name, names)
        if (!library_name_has_matched(&selection->internal, *name))
            listener->warn("--%s '%s' matches nothing; give a library's name, such as libz.so.1, or its path",
                           rule_spellings[kind].name, *name);
}

/* Whether the pattern is overruled by a --*-restrict that matches nothing. The warning of that one says enough. */
static bool is_overruled_by_mistake(const struct selection *selection, const struct pattern *overruled)
{
    enum obstacle obstacle = overruled->outcome.overruling.obstacle;
    vector_for_each (pattern, &selection->patterns)
        if (!pattern->outcome.has_matched &&
            ((pattern->kind == RULE_MODULE_RESTRICT && obstacle == OBSTACLE_MODULE_RESTRICT) ||
             (pattern->kind == RULE_FUNCTION_RESTRICT && obstacle == OBSTACLE_FUNCTION_RESTRICT)))
            return true;
    return false;
}

void selection_warn_of_unmatched(const struct selection *selection, const struct listener *listener)
{
    vector_for_each (pattern, &selection->patterns)
        if (pattern->kind == RULE_VALUES && !pattern->outcome.has_matched)
            listener->warn("--values '%s' matches nothing; %s, and --imports adds the calls into libraries",
                           pattern->text,
                           strcmp(pattern->text, AUTOMATIC_VALUES) == 0 ? "no traced function has debug information"
                                                                        : "`graft inspect` lists the names");
        else if (!is_overruled_by_mistake(selection, pattern))
            outcome_warn(&pattern->outcome, rule_spellings[pattern->kind].name, pattern->text, listener);
    warn_of_unknown_libraries(selection, RULE_INTERNAL_LIBRARY_APPEND, &selection->internal.appended, listener);
    warn_of_unknown_libraries(selection, RULE_INTERNAL_LIBRARY_REMOVE, &selection->internal.removed, listener);
}
