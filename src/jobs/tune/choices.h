/* The choices of --tune: the settings that it may change from their defaults. */
#pragma once

#include "jobs/optimize/optimizer.h"

enum choice {
    CHOICE_HUGE_HEAP,
    CHOICE_HUGE_PAGES,
    CHOICE_LARGER_BUDGET,
    CHOICE_NO_PREFAULT,
    CHOICES,
};

/* Bit N stands for choice N. The empty set means the settings as the user gave them. */
typedef uint32_t choice_set;

enum {
    CHOICE_SETS = 1 << CHOICES
};

static inline choice_set only(enum choice choice)
{
    return UINT32_C(1) << choice;
}

/* The option that makes each choice, as on a command line. */
extern const char *const choice_options[CHOICES];

struct optimizer_settings settings_with_choices(const struct optimizer_settings *settings, choice_set choices);

/* Whether the user has settled the matter with an option. */
bool choice_is_given(const struct optimizer_settings *settings, enum choice choice);
