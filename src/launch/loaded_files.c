/* Which files a command loads. */
#include "base/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "launch/launch.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_SCRIPT_DEPTH = 5, /* as in the kernel */
    MAX_FIRST_LINE = 256,
};

/* The program that a "#!" line names, through `env` if need be; NULL if the file is no script. */
static char *interpreter_of(struct span file)
{
    if (file.size < 2 || memcmp(file.bytes, "#!", 2) != 0)
        return NULL;
    char *line = text_format("%.*s", (int)min_u64(file.size - 2, MAX_FIRST_LINE), (const char *)file.bytes + 2);
    line[strcspn(line, "\n")] = '\0';
    char *rest = NULL;
    const char *word = strtok_r(line, " \t\r", &rest);
    if (word && strcmp(path_base_name(word), "env") == 0)
        while ((word = strtok_r(NULL, " \t\r", &rest)) && (word[0] == '-' || strchr(word, '=')))
            ;
    char *interpreter = word ? path_search(word) : NULL;
    free(line);
    return interpreter;
}

struct error *find_program(const char *name, char **path)
{
    *path = path_search(name);
    if (!*path)
        return error_create("%s: no such command on PATH", name);
    for (uint32_t depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
        struct span file;
        TRY(file_map(*path, &file));
        char *interpreter = interpreter_of(file);
        file_unmap(file);
        if (!interpreter)
            break;
        free(*path);
        *path = interpreter;
    }
    return NULL;
}

/* The lines are "\tNAME => PATH (ADDRESS)" and "\tPATH (ADDRESS)". */
static void parse_listing(FILE *listing, text_vector *paths)
{
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, listing) > 0;) {
        const char *arrow = strstr(line, " => ");
        const char *start = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
        const char *end = strrchr(start, '(');
        if (line[0] == '\t' && end && end > start && (arrow || memchr(start, '/', (size_t)(end - start))))
            vector_push(paths, text_format("%.*s", (int)(end - 1 - start), start));
    }
    free(line);
}

struct error *find_libraries(const struct image *program, text_vector *paths)
{
    const char *loader = image_interpreter(program);
    if (!loader)
        return NULL;
    FILE *listing = tmpfile();
    if (!listing)
        return error_from_errno("%s: cannot list its libraries", program->path);
    char *path = realpath(program->path, NULL); /* $ORIGIN is where the file really is */
    char option[] = "--list";
    char *command[] = {(char *)loader, option, path, NULL};
    struct launch launch = launch_of(command, NULL);
    launch.streams[1] = launch.streams[2] = fileno(listing);
    struct outcome outcome;
    struct error *error = error_about(program->path, launch_run(&launch, &outcome));
    if (outcome.was_interrupted)
        raise(SIGINT); /* this was not the user's command, so there is nothing to go on with */
    rewind(listing);
    parse_listing(listing, paths);
    fclose(listing);
    free(path);
    return error;
}
