/* What became of a pattern of a selection: whether it matched, and whether another rule overruled it. Graft warns of a
 * pattern that did not get the user what it asked for. */
#pragma once

#include "jobs/listener.h"

#include <stdbool.h>
#include <stdint.h>

/* Why a function or a file is left out. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_CANNOT_MOVE,
    OBSTACLE_MODULE_EXCLUDE,
    OBSTACLE_FUNCTION_EXCLUDE,
    OBSTACLE_INSTRUCTION_EXCLUDE,
    OBSTACLE_MODULE_RESTRICT,
    OBSTACLE_FUNCTION_RESTRICT,
    OBSTACLE_INTERNAL_LIBRARY,
    OBSTACLE_LINKED_IN,
    OBSTACLE_ONLY_IMPORTS,
    OBSTACLE_LINKAGE,
    OBSTACLE_VISIBILITY,
    OBSTACLE_MIN_INSTRUCTIONS,
    OBSTACLE_TINY,
    OBSTACLES,
};

/* A phrase that follows a function's name, such as "matches --function-exclude". */
const char *obstacle_text(enum obstacle obstacle);

/* A function that a pattern matched, but that is left out. */
struct overruling {
    enum obstacle obstacle;
    uint64_t word; /* if the pattern spells out the function's whole name, a bit for that word's place in it */
    char function[96];
    char file[64];
};

/* It holds no pointers, since the cache stores it. A zeroed one is that of a pattern that has matched nothing. */
struct pattern_outcome {
    bool has_matched;
    bool has_selected;            /* some function that it matched is selected */
    uint64_t selected_words;      /* a bit for each word of the pattern that is the name of a selected function */
    struct overruling overruling; /* the most telling one */
};

/* Notes that the pattern with the text `pattern` matched a function, which is selected unless it has an obstacle. */
void outcome_note(struct pattern_outcome *outcome, const char *pattern, enum obstacle obstacle, const char *function,
                  const char *path);

/* Adds the outcome of the same pattern in other files. */
void outcome_add(struct pattern_outcome *sum, const struct pattern_outcome *more);

/* Warns, if need be, of the pattern `pattern` of the flag `flag`, which is spelled without its dashes. */
void outcome_warn(const struct pattern_outcome *outcome, const char *flag, const char *pattern,
                  const struct listener *listener);
