/* Which modules and functions a command works on. docs/selection.md has the order of the rules. */
#pragma once

#include "jobs/listener.h"
#include "jobs/select/internal_libraries.h"
#include "symbolize/source.h"

#include <regex.h>

enum rule_kind {
    RULE_FUNCTION_INCLUDE, /* these take a pattern */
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
    bool has_matched;
};

/* A zeroed selection has no rules. For one thread. */
struct selection {
    VECTOR(struct pattern) patterns;
    uint32_t given;    /* a bit for each kind of rule */
    uint32_t linkages; /* a bit for each that is admitted, in the order of the help */
    uint32_t visibilities;
    uint64_t min_instructions;
    struct internal_libraries internal;
};

/* The text must outlive the selection. */
struct error *selection_add(struct selection *selection, enum rule_kind kind, const char *text);
void selection_deinit(struct selection *selection);

/* For a file that the user did not name. The image may hold no function that is selected, even so. */
bool selection_admits_file(struct selection *selection, const struct image *image, bool with_internal);

void selection_warn_of_unmatched(const struct selection *selection, const struct listener *listener);

enum selection_defaults {
    SELECT_ALL,
    SELECT_FOR_CALLS,    /* but for tiny and internal functions */
    SELECT_IN_NAMED_FILE /* the same, in a file that is wanted even if it is an internal library */
};

/* Applies a selection to one program. */
struct selector {
    struct selection *selection;
    const struct program *program;
    struct source_map *sources; /* the caller's; or the next, once that is needed */
    struct source_map own_sources;
    uint32_t file_matches;
    bool traces_calls;
    bool is_internal_library;
    bool *is_internal; /* by function; NULL if none is */
};

/* `sources` is the program's, if they are open already, or NULL. The selector may not move. */
void selector_init(struct selection *selection, const struct program *program, struct source_map *sources,
                   enum selection_defaults defaults, struct selector *selector);
void selector_deinit(struct selector *selector);

/* The function's own symbol, or the one in its debug information, or NULL. */
const struct symbol *selector_symbol(struct selector *selector, const struct function *function);

struct verdict {
    bool is_selected;
    bool wants_stacks;
    bool is_default;  /* no rule had a say */
    bool must_stay;   /* it cannot move, or an --*-exclude names it */
    const char *rule; /* that decided, or why the function cannot move */
};

struct verdict selector_decide(struct selector *selector, const struct function *function);

/* The numbers of the selected functions. */
void select_functions(struct selection *selection, const struct program *program, struct source_map *sources,
                      enum selection_defaults defaults, index_vector *functions);
