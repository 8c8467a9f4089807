/* Splits the lines of an option file into words with libiberty, which knows their quotes and backslashes. */
#include "cli/option_files.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/text_lines.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>
#include <string.h>

enum {
    MAX_FILES = 2000 /* a file may name others, and so itself */
};

struct expansion {
    text_vector words;
    uint32_t files;
};

static void add_word(struct expansion *expansion, const char *word);

static struct error *add_line(void *expansion, char *line, uint64_t number)
{
    (void)number;
    char **words = line[strspn(line, " \t")] ? buildargv(line) : NULL;
    for (size_t i = 0; words && words[i]; i++)
        add_word(expansion, words[i]);
    freeargv(words);
    return NULL;
}

static void add_word(struct expansion *expansion, const char *word)
{
    struct span file = {0};
    bool names_file = word[0] == '@' && expansion->files++ < MAX_FILES;
    struct error *error = names_file ? file_map(word + 1, &file) : NULL;
    if (names_file && !error)
        error = read_text_lines(file, add_line, expansion);
    if (!names_file || error)
        vector_push(&expansion->words, text_copy(word));
    error_destroy(error);
    file_unmap(file);
}

text_vector expand_option_files(int count, char *const *words)
{
    struct expansion expansion = {0};
    for (int i = 0; i < count; i++)
        add_word(&expansion, words[i]);
    vector_push(&expansion.words, NULL);
    expansion.words.count--;
    return expansion.words;
}
