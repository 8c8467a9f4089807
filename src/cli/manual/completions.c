/* The tables behind completion.bash and completion.zsh, which say what their variables mean. */
#include "base/memory.h"
#include "cli/manual/manual.h"
#include "jobs/report/export.h"
#include "rewrite/layout/options.h"

#include <stdio.h>
#include <string.h>

/* Prints the kinds of recording that a command takes. Its description has an indented row for each. */
static void print_kinds(const struct command *command)
{
    for (enum recording_kind kind = RECORDING_COUNTS; kind < RECORDING_KINDS; kind++) {
        char *row = text_format("\n  %s  ", recording_kind_name(kind));
        if (strstr(command->usage, " KIND") && strstr(command->description, row))
            printf(" %s", recording_kind_name(kind));
        free(row);
    }
}

static bool has_value(const struct listed_option *option, const char *name)
{
    return option->spelling.value && strcmp(option->spelling.value, name) == 0;
}

static bool takes_file(const struct listed_option *option)
{
    return has_value(option, "FILE") || has_value(option, "PATH") || has_value(option, "PROFILE");
}

/* The words that an option's value may be, each followed by a space. */
static void print_choices(const struct listed_option *option)
{
    for (const struct export_format *format = export_formats; has_value(option, "FORMAT") && format->name; format++)
        printf("%s ", format->name);
    for (size_t i = 0; option->spelling.name == option_name(OPTION_DISABLE_PASS) && i < PASS_COUNT; i++)
        printf("%s ", layout_passes[i].name);
    /* A rule's help ends in its choices. */
    const char *choices = has_value(option, "LIST") ? strrchr(option->help, ' ') + 1 : option->spelling.choices;
    if (!choices)
        return;
    for (; *choices; choices++)
        putchar(*choices == ',' ? ' ' : *choices);
    putchar(' ');
}

static void print_bash_value(const struct listed_option *option)
{
    if (option->spelling.value) {
        fputs(takes_file(option) ? "@files" : has_value(option, "PID") ? "@processes" : "@words ", stdout);
        print_choices(option);
    }
}

static void print_bash_option(const struct listed_option *option)
{
    printf("            [--%s]='", option->spelling.name);
    print_bash_value(option);
    if (option->spelling.letter) {
        printf("' [-%c]='", option->spelling.letter);
        print_bash_value(option);
    }
    puts("'");
}

/* Inside single quotes, and there inside the brackets of an option's description. */
static void print_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (strchr("[]:\\", *text))
            putchar('\\');
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*text);
    }
}

static void print_zsh_action(const struct listed_option *option)
{
    printf(":%s:", option->spelling.value);
    if (takes_file(option) || has_value(option, "PID")) {
        fputs(takes_file(option) ? "_files" : "_graft_processes", stdout);
        return;
    }
    fputs(has_value(option, "LIST") ? "_sequence compadd - " : "compadd - ", stdout);
    print_choices(option);
}

static void print_zsh_option(const struct listed_option *option)
{
    const struct option_spelling *spelling = &option->spelling;
    fputs("            '*'", stdout); /* may be repeated */
    if (spelling->letter)
        printf("{-%c%s,", spelling->letter, spelling->value ? "+" : "");
    printf("--%s%s%s'[", spelling->name, spelling->value ? "=" : "", spelling->letter ? "}" : "");
    print_zsh_text(option->help);
    putchar(']');
    if (spelling->value)
        print_zsh_action(option);
    puts("'");
}

static void print_cases(void (*print_option)(const struct listed_option *option))
{
    puts("    case $1 in");
    for (size_t i = 0; commands[i]; i++) {
        printf("    %s)\n        kinds=(", commands[i]->name);
        print_kinds(commands[i]);
        printf(" ) takes_command=%s\n        flags=(\n", commands[i]->takes_command ? "true" : "false");
        option_list options = options_of(commands[i]);
        vector_for_each (option, &options)
            print_option(option);
        vector_deinit(&options);
        puts("        ) ;;");
    }
    puts("    esac\n}");
}

void print_bash_tables(void)
{
    fputs("# Completion of graft for bash.\n\n_graft_describe() {\n    names=(", stdout);
    for (size_t i = 0; commands[i]; i++)
        printf(" %s", commands[i]->name);
    puts(" )");
    print_cases(print_bash_option);
}

void print_zsh_tables(void)
{
    puts("#compdef graft\n\n_graft_describe() {\n    names=(");
    for (size_t i = 0; commands[i]; i++) {
        printf("        '%s:", commands[i]->name);
        print_zsh_text(commands[i]->summary);
        puts("'");
    }
    puts("    )");
    print_cases(print_zsh_option);
}
