/* Writes text as roff, the markup of man pages. */
#include "cli/manual/manual.h"

#include <ctype.h>
#include <stdio.h>

void print_roff(const char *text, size_t size)
{
    bool is_bold = false; /* between backquotes */
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '.' && (!i || text[i - 1] == '\n'))
            fputs("\\&", stdout);
        is_bold ^= text[i] == '`';
        if (text[i] == '`')
            fputs(is_bold ? "\\fB" : "\\fR", stdout);
        else if (text[i] == '-')
            fputs("\\-", stdout);
        else if (text[i] == '\\')
            fputs("\\e", stdout);
        else if (text[i] == '\'')
            fputs("\\(aq", stdout);
        else if (text[i] == '^')
            fputs("\\(ha", stdout);
        else
            putchar(text[i]);
    }
}

/* With no date, so that the same source gives the same pages. Names of options must not be hyphenated. */
void print_page_head(const char *name, int section)
{
    fputs(".TH ", stdout);
    for (; *name; name++)
        putchar(toupper(*name));
    printf(" %d \"\" \"Graft " GRAFT_VERSION "\" \"Graft Manual\"\n.nh\n.ad l\n.SH NAME\n", section);
}
