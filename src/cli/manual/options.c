#include "cli/manual/manual.h"

option_list options_of(const struct command *command)
{
    option_list options = {0};
    for (const struct option_use *use = command->options; use->id; use++)
        vector_push(&options, (struct listed_option){*option_spelling(use->id), use->help});
    vector_push(&options, (struct listed_option){{"help", NULL, 'h'}, "show the help"});
    for (size_t kind = 0; command->takes_selection && kind < RULE_KINDS; kind++) {
        const struct rule_spelling *rule = &rule_spellings[kind];
        vector_push(&options, (struct listed_option){{rule->name, rule->value}, rule->help, .is_selection = true});
    }
    return options;
}
