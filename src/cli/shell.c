/* Chooses the plainest quoting that keeps a word intact: none, single quotes, or $'...' with escapes. */
#include "cli/shell.h"

#include "report/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_plain(const char *word)
{
    for (const char *letter = word; *letter; letter++)
        if (!isalnum((uint8_t)*letter) && !strchr("+,-./:=@_", *letter))
            return false;
    return *word && *word != '='; /* zsh expands that */
}

static void print_quoted(const char *word)
{
    putchar('\'');
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*word);
    }
    putchar('\'');
}

static void print_escaped(const char *word)
{
    fputs("$'", stdout);
    for (; *word; word++)
        printf(isprint((uint8_t)*word) && !strchr("'\\!", *word) ? "%c" : "\\x%02x", (uint8_t)*word);
    putchar('\'');
}

void print_shell_word(const char *word)
{
    char *shown = printable(word);
    putchar(' ');
    if (is_plain(word))
        fputs(word, stdout);
    else if (strcmp(shown, word) == 0)
        print_quoted(word);
    else
        print_escaped(word);
    free(shown);
}
