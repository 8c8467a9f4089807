/* Lists a command's options, and prints its help. */
#include "cli/help.h"

#include "rewrite/layout/options.h"

#include <stdio.h>

enum {
    HELP_COLUMN = 37
};

option_list options_of(const struct command *command)
{
    option_list options = {0};
    for (const struct option_use *use = command->options; use->id; use++)
        vector_push(&options, (struct listed_option){*option_spelling(use->id), use->help});
    vector_push(&options, (struct listed_option){{"help", NULL, 'h'}, "show the help"});
    for (size_t kind = 0; command->takes_selection && kind < RULE_KINDS; kind++) {
        const struct rule_spelling *rule = &rule_spellings[kind];
        if ((kind != RULE_STACKS && kind != RULE_WITHIN && kind != RULE_VALUES) || command->knows_calls)
            vector_push(&options, (struct listed_option){{rule->name, rule->value}, rule->help, .is_selection = true});
    }
    return options;
}

static void print_option(const struct listed_option *option)
{
    const struct option_spelling *spelling = &option->spelling;
    int width = spelling->letter ? printf("  -%c, ", spelling->letter) : printf("  ");
    width += printf("--%s %s", spelling->name, spelling->value ? spelling->value : "");
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
}

static void print_passes(void)
{
    puts("\nPasses:");
    for (size_t i = 0; i < PASS_COUNT; i++)
        printf("  %-*s%s\n", HELP_COLUMN - 2, layout_passes[i].name, layout_passes[i].description);
}

void print_command_help(const struct command *command)
{
    option_list options = options_of(command);
    printf("Usage: %s\n\n%s\n\nOptions:\n", command->usage, command->description);
    for (size_t i = 0; i < options.count; i++) {
        if (i && options.items[i].is_selection && !options.items[i - 1].is_selection)
            puts("\nSelection (" SELECTION_HELP "):");
        print_option(&options.items[i]);
    }
    for (const struct option_use *use = command->options; use->id; use++)
        if (use->id == OPTION_DISABLE_PASS)
            print_passes();
    printf("\nExample:\n  %s\n", command->example);
    vector_deinit(&options);
}
