/* Which modules and functions a command works on. Exclude beats restrict and include. */
#pragma once

#include "jobs/listener.h"
#include "program/program.h"

#include <regex.h>

enum rule_kind {
    RULE_FUNCTION_INCLUDE,
    RULE_FUNCTION_EXCLUDE,
    RULE_FUNCTION_RESTRICT,
    RULE_MODULE_INCLUDE,
    RULE_MODULE_EXCLUDE,
    RULE_MODULE_RESTRICT,
    RULE_KINDS,
};

struct pattern {
    regex_t expression;
    const char *text;
    enum rule_kind kind;
    bool has_matched;
};

/* A zeroed selection admits every function. For one thread. */
struct selection {
    VECTOR(struct pattern) patterns;
};

/* Without its dashes. */
const char *rule_option_name(enum rule_kind kind);

/* The text, an extended regular expression, must outlive the selection. */
struct error *selection_add(struct selection *selection, enum rule_kind kind, const char *text);
void selection_deinit(struct selection *selection);

/* These give the rule that leaves it out, or NULL if it is admitted. */
const char *selection_judge_module(struct selection *selection, const char *path);
const char *selection_judge_function(struct selection *selection, const char *module_path,
                                     const struct function *function);

/* For a file that the user did not name: the C library and its kin are left out too, unless included. */
bool selection_admits_library(struct selection *selection, const char *path);

/* The numbers of the functions that are movable and admitted. */
void select_functions(struct selection *selection, const struct program *program, index_vector *functions);

void selection_warn_of_unmatched(const struct selection *selection, const struct listener *listener);
