/* A selection says which files and functions a command works on. It is a set of rules from the command line, such as
 * --function-exclude. docs/selection.md has the order in which they apply. */
#pragma once

#include "jobs/listener.h"
#include "jobs/select/internal_libraries.h"
#include "jobs/select/outcome.h"
#include "symbolize/source.h"

#include <regex.h>

enum rule_kind {
    RULE_FUNCTION_INCLUDE, /* every kind up to RULE_WITHIN takes a regular expression */
    RULE_FUNCTION_EXCLUDE,
    RULE_FUNCTION_RESTRICT,
    RULE_MODULE_INCLUDE,
    RULE_MODULE_EXCLUDE,
    RULE_MODULE_RESTRICT,
    RULE_CALLER_INCLUDE,
    RULE_INSTRUCTION_EXCLUDE,
    RULE_INTERNAL_FUNCTION_INCLUDE,
    RULE_INTERNAL_MODULE_INCLUDE,
    RULE_STACKS, /* admits, as an include does */
    RULE_WITHIN, /* likewise */
    RULE_VALUES, /* its text is a SPEC, whose REGEX admits as an include does */
    RULE_LINKAGE,
    RULE_VISIBILITY,
    RULE_MIN_INSTRUCTIONS,
    RULE_INTERNAL_LIBRARY_APPEND,
    RULE_INTERNAL_LIBRARY_REMOVE,
    RULE_INTERNAL_LIBRARY_DEPS,
    RULE_KINDS,
};

struct rule_spelling {
    const char *name;  /* without its dashes */
    const char *value; /* its name in the help; NULL for a switch */
    const char *help;
};

extern const struct rule_spelling rule_spellings[RULE_KINDS];

struct pattern {
    regex_t expression;
    const char *text;
    enum rule_kind kind;
    bool matches_file;     /* the file whose functions are being decided */
    bool matches_function; /* the function that is being decided, or its file */
    struct pattern_outcome outcome;
};

/* A zeroed selection has no rules. Only one thread may use it, since matching notes which patterns have matched. */
struct selection {
    VECTOR(struct pattern) patterns;
    uint32_t given;    /* a bit for each kind of rule */
    uint32_t linkages; /* a bit for each admitted linkage, in the order in which the help lists them */
    uint32_t visibilities;
    uint64_t min_instructions;
    struct internal_libraries internal;
};

/* Adds a rule. `text` is its value, which must outlive the selection. */
struct error *selection_add(struct selection *selection, enum rule_kind kind, const char *text);
void selection_deinit(struct selection *selection);

static inline bool selection_has_regions(const struct selection *selection)
{
    return selection->given >> RULE_WITHIN & 1;
}

/* Whether a file that the user did not name is to be rewritten. Even then, none of its functions may be selected. */
bool selection_admits_file(struct selection *selection, const struct image *image, bool with_internal);

/* A file that is left out is not loaded, but patterns may still have asked for its functions. This tells them. */
void selection_note_file_left_out(struct selection *selection, const struct image *image, enum obstacle obstacle);

/* Warns of each pattern and library name that has matched nothing so far, or that another rule has overruled. */
void selection_warn_of_unmatched(const struct selection *selection, const struct listener *listener);

/* What is selected where no rule decides. */
enum selection_defaults {
    SELECT_ALL,
    SELECT_FOR_CALLS,    /* all but tiny and internal functions */
    SELECT_IN_NAMED_FILE /* as SELECT_FOR_CALLS, but the file may be an internal library */
};

/* Whether selecting functions depends on the list of internal libraries. */
bool selection_needs_internal_libraries(const struct selection *selection, enum selection_defaults defaults);

/* Applies a selection to one program. */
struct selector {
    struct selection *selection;
    const struct program *program;
    struct source_map *sources; /* the caller's, or `own_sources` once those are needed */
    struct source_map own_sources;
    uint32_t file_matches; /* a bit for each kind of rule that matches the file's path */
    bool traces_calls;
    bool is_internal_library;
    bool *is_internal; /* by function; NULL if none is */
};

/* `sources` are the program's debug information if that is open already, or else NULL. The selector must stay at one
 * address. */
void selector_init(struct selection *selection, const struct program *program, struct source_map *sources,
                   enum selection_defaults defaults, struct selector *selector);
void selector_deinit(struct selector *selector);

/* The function's own symbol, or the one in its debug information, or NULL. */
const struct symbol *selector_symbol(struct selector *selector, const struct function *function);

struct verdict {
    bool is_selected;
    bool wants_stacks;
    bool is_within;   /* its calls are regions, outside which nothing is recorded */
    bool is_default;  /* no rule had a say */
    bool must_stay;   /* it cannot move, or an --*-exclude names it */
    const char *rule; /* a phrase that names the deciding rule, or says why the function cannot move */
};

struct verdict selector_decide(struct selector *selector, const struct function *function);

/* A bit for each kind of rule on functions' names that matches the import, as NAME or as NAME@plt. */
uint32_t selector_match_import(struct selector *selector, const char *name);

/* Tells the patterns that match the import that it is traced, so that none is reported as overruled. */
void selector_note_import(struct selector *selector, const char *name);

/* Appends the numbers of the selected functions. */
void select_functions(struct selection *selection, const struct program *program, struct source_map *sources,
                      enum selection_defaults defaults, index_vector *functions);
