/* What `--help`, the man pages and the completions say of a command. */
#pragma once

#include "cli/command.h"

/* A command's own option, or a rule of selection. */
struct listed_option {
    struct option_spelling spelling;
    const char *help;
    bool is_selection;
};

typedef VECTOR(struct listed_option) option_list;

/* Lists the command's options in the order of the help. The caller frees the list. */
option_list options_of(const struct command *command);

#define SELECTION_HELP "extended regular expressions, tried on raw and demangled names; each may be repeated"

void print_command_help(const struct command *command);
