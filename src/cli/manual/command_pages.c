/* Section 1 of the manual: what `--help` says, as roff. */
#include "base/memory.h"
#include "cli/manual/manual.h"

#include <stdio.h>
#include <string.h>

static void print_line(const char *text)
{
    print_roff(text, strcspn(text, "\n"));
    putchar('\n');
}

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return *text ? text + 1 : text;
}

static void print_commands(const char *section, const char *text)
{
    printf(".SH %s\n", section);
    for (; *text; text = next_line(text)) {
        puts(".PP");
        print_line(text + strspn(text, " "));
    }
}

/* An indented line is a row of a table, whose columns are two or more spaces apart. */
static void print_description(const char *text)
{
    puts(".SH DESCRIPTION");
    for (bool follows_row = false; *text; text = next_line(text)) {
        bool is_row = *text == ' ';
        text += strspn(text, " ");
        const char *gap = is_row ? memmem(text, strcspn(text, "\n"), "  ", 2) : NULL;
        if (gap) {
            fputs(".TP\n.B ", stdout);
            print_roff(text, (size_t)(gap - text));
            putchar('\n');
            text = gap + strspn(gap, " ");
        } else if (is_row || follows_row) {
            puts(is_row ? ".IP" : ".PP");
        }
        print_line(text);
        follows_row = is_row;
    }
}

static void print_option(const struct listed_option *option)
{
    const struct option_spelling *spelling = &option->spelling;
    puts(".TP");
    if (spelling->letter)
        printf("\\fB\\-%c\\fR, ", spelling->letter);
    fputs("\\fB\\-\\-", stdout);
    print_roff(spelling->name, strlen(spelling->name));
    if (spelling->value)
        printf(" \\fI%s", spelling->value);
    puts("\\fR");
    print_line(option->help);
}

static void print_options(const struct command *command)
{
    option_list options = options_of(command);
    puts(".SH OPTIONS");
    for (size_t i = 0; i < options.count; i++) {
        if (i && options.items[i].is_selection && !options.items[i - 1].is_selection)
            puts(".SS Selection\nPatterns are " SELECTION_HELP ".");
        print_option(&options.items[i]);
    }
    vector_deinit(&options);
}

void print_command_page(const struct command *command)
{
    char *name = text_format("graft-%s", command->name);
    print_page_head(name, 1);
    free(name);
    printf("graft\\-%s \\- ", command->name);
    print_line(command->summary);
    print_commands("SYNOPSIS", command->usage);
    print_description(command->description);
    print_options(command);
    print_commands("EXAMPLE", command->example);
    puts(".SH SEE ALSO\n.BR graft (1)");
}

void print_main_page(const char *overview)
{
    print_page_head("graft", 1);
    puts("graft \\- optimize, trace and sample x86\\-64 Linux programs as they are shipped");
    print_commands("SYNOPSIS", "graft COMMAND [OPTIONS]\ngraft COMMAND --help\ngraft --version");
    puts(".SH COMMANDS");
    for (size_t i = 0; commands[i]; i++) {
        printf(".TP\n.BR graft\\-%s (1)\n", commands[i]->name);
        print_line(commands[i]->summary);
    }
    puts(".SH EXAMPLES\n.nf");
    print_roff(first_steps, strlen(first_steps));
    printf(".fi\n%s", overview);
}
