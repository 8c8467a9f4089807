/* Usage: graft-manual SOURCE SHARE. Reads the source tree, and fills the folders that the build made under SHARE. */
#include "base/memory.h"
#include "cli/manual/manual.h"

#include <err.h>
#include <stdio.h>

static char *read_source(const char *source, const char *folder, const char *name)
{
    char *path = text_format("%s/%s/%s", source, folder, name);
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        err(EXIT_FAILED, "%s", path);
    fclose(file);
    free(path);
    return text;
}

static void finish_file(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILED, "cannot write");
}

PRINTF_LIKE(1) static void start_file(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *path = text_format_list(format, arguments);
    va_end(arguments);
    finish_file();
    if (!freopen(path, "w", stdout))
        err(EXIT_FAILED, "%s", path);
    free(path);
}

static void write_command_pages(const char *source, const char *share)
{
    for (size_t i = 0; commands[i]; i++) {
        start_file("%s/man/man1/graft-%s.1", share, commands[i]->name);
        print_command_page(commands[i]);
    }
    char *overview = read_source(source, "src/cli/manual", "overview.man");
    start_file("%s/man/man1/graft.1", share);
    print_main_page(overview);
    free(overview);
}

static void write_library_pages(const char *source, const char *share, const char *library, const char *header_name)
{
    char *header = read_source(source, "include/graft", header_name);
    start_file("%s/man/man3/lib%s.3", share, library);
    print_library_page(library, header_name, header);
    text_vector functions = {0};
    list_functions(header, &functions);
    vector_for_each (function, &functions) {
        start_file("%s/man/man3/%s.3", share, *function);
        printf(".so man3/lib%s.3\n", library);
        free(*function);
    }
    vector_deinit(&functions);
    free(header);
}

static void print_script(const char *source, const char *name)
{
    char *script = read_source(source, "src/cli/manual", name);
    printf("\n%s", script);
    free(script);
}

static void write_completions(const char *source, const char *share)
{
    start_file("%s/bash-completion/completions/graft", share);
    print_bash_tables();
    print_script(source, "completion.bash");
    start_file("%s/zsh/site-functions/_graft", share);
    print_zsh_tables();
    print_script(source, "completion.zsh");
}

int main(int count, char **words)
{
    if (count != 3)
        errx(EXIT_WRONG_USAGE, "give the source tree and the folder to fill");
    write_completions(words[1], words[2]);
    write_library_pages(words[1], words[2], "graft", "unwind.h");
    write_library_pages(words[1], words[2], "graft-symbolize", "symbolize.h");
    write_command_pages(words[1],
                        words[2]); /* graft.1 comes last, since the build takes it as the sign that all are written */
    finish_file();
    return EXIT_DONE;
}
