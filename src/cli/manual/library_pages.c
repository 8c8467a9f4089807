/* Section 3 of the manual, from a public header. That is a series of paragraphs: each is a comment, declarations, or a
 * comment and what it describes. The first comment reads "NAME: summary.", and then describes the library. */
#include "base/memory.h"
#include "cli/manual/manual.h"

#include <stdio.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

void list_functions(const char *header, text_vector *names)
{
    for (const char *name = header; (name = strstr(name, "graft_")); name += strspn(name, NAME_LETTERS)) {
        size_t size = strspn(name, NAME_LETTERS);
        if (name[size] == '(' && name[size + 1] != ')')
            vector_push(names, text_format("%.*s", (int)size, name));
    }
}

/* From inside a comment to its end; returns what follows it. */
static const char *print_comment(const char *text)
{
    const char *end = strstr(text, " */");
    while (text < end) {
        text += strspn(text, " *\n");
        const char *line_end = strchrnul(text, '\n');
        line_end = line_end < end ? line_end : end;
        print_roff(text, (size_t)(line_end - text));
        putchar('\n');
        text = line_end;
    }
    return end + strlen(" */\n");
}

static void print_paragraph(const char *text, const char *end)
{
    const char *code = strncmp(text, "/*", 2) == 0 ? strstr(text, "*/\n") + strlen("*/\n") : text;
    if (*code == '#')
        return;
    puts(".PP\n.nf\n.ft B");
    print_roff(code, (size_t)(end - code));
    puts("\n.ft R\n.fi");
    if (code != text) {
        puts(".IP");
        print_comment(text + 1);
    }
}

static void print_names(const char *library, const char *header)
{
    text_vector functions = {0};
    list_functions(header, &functions);
    char *name = text_format("lib%s", library);
    print_page_head(name, 3);
    print_roff(name, strlen(name));
    free(name);
    vector_for_each (function, &functions) {
        printf(", %s", *function);
        free(*function);
    }
    vector_deinit(&functions);
}

void print_library_page(const char *library, const char *header_name, const char *header)
{
    const char *summary = strchr(header, ':') + 1;
    print_names(library, header);
    fputs(" \\-", stdout);
    print_roff(summary, strcspn(summary, "."));
    printf("\n.SH SYNOPSIS\n.B #include <graft/%s>\n.PP\ncc ... $(pkg\\-config \\-\\-cflags \\-\\-libs ", header_name);
    print_roff(library, strlen(library));
    puts(")\n.SH DESCRIPTION");
    const char *text = print_comment(strchr(summary, '\n'));
    for (const char *end; (end = strstr(text, "\n\n")); text = end + 2)
        print_paragraph(text, end);
    puts(".SH SEE ALSO\n.BR graft (1),\n.BR backtrace (3)");
}
