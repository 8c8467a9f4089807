/* Follows PATH and "#!" lines to a program, and finds libraries by asking the loader or by searching as it does. */
#include "process/launch/loaded_files.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "process/launch/launch.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_SCRIPT_DEPTH = 5, /* as in the kernel */
    MAX_FIRST_LINE = 256,
};

bool is_dynamic_program(const struct image *image)
{
    return image_interpreter(image) && !image_dynamic_value(image, DT_SONAME);
}

bool is_static_program(const struct image *image)
{
    return !image_interpreter(image) &&
           (!image_is_position_independent(image) || (image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE));
}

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

static struct error *find_command(const char *name, char **path)
{
    *path = path_search(name);
    return *path ? NULL : error_create("%s: no such command on PATH", name);
}

struct error *check_command(const char *name)
{
    char *path;
    TRY(find_command(name, &path));
    free(path);
    return NULL;
}

struct error *find_program(const char *name, char **path)
{
    TRY(find_command(name, path));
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

/* Parses the output of the loader's --list, whose lines are "\tNAME => PATH (ADDRESS)" and "\tPATH (ADDRESS)". */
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

static bool open_if_library(char *path, struct image *library)
{
    struct error *error = image_open(path, library);
    bool is_open = !error;
    error_destroy(error);
    free(path);
    return is_open;
}

static bool search_folders(const char *folders, const struct image *user, const char *name, struct image *library)
{
    char *origin = path_real_folder(user->path);
    bool is_open = false;
    for (const char *rest = folders; !is_open && rest && *rest; rest += *rest == ':') {
        size_t skipped = strncmp(rest, "$ORIGIN", strlen("$ORIGIN")) == 0 ? strlen("$ORIGIN") : 0;
        skipped = strncmp(rest, "${ORIGIN}", strlen("${ORIGIN}")) == 0 ? strlen("${ORIGIN}") : skipped;
        size_t length = strcspn(rest, ":");
        is_open = open_if_library(
            text_format("%s%.*s/%s", skipped ? origin : "", (int)(length - skipped), rest + skipped, name), library);
        rest += length;
    }
    free(origin);
    return is_open;
}

/* Searches /etc/ld.so.cache. That holds whole paths among its strings, so its tables need not be parsed. */
static bool search_cache(const char *name, struct image *library)
{
    struct span cache;
    error_destroy(file_map("/etc/ld.so.cache", &cache));
    struct cursor cursor = cursor_over(cache);
    bool is_open = false;
    while (!is_open && cursor_remaining(&cursor)) {
        const char *path = cursor_text(&cursor);
        const char *rest = path_base_name(path) + strnlen(path_base_name(path), strlen(name));
        is_open = path[0] == '/' && strncmp(path_base_name(path), name, strlen(name)) == 0 &&
                  (!*rest || strncmp(rest, strstr(name, ".so") ? "." : ".so", strstr(name, ".so") ? 1 : 3) == 0) &&
                  open_if_library(text_copy(path), library);
    }
    file_unmap(cache);
    return is_open;
}

/* Completes a name that lacks its version from the DT_NEEDED entries of `user`, if one matches. */
static const char *needed_name(const struct image *user, const char *name)
{
    vector_for_each (entry, &user->dynamic) {
        const char *needed = entry->d_tag == DT_NEEDED ? image_dynamic_string(user, entry->d_un.d_val) : "";
        if (strncmp(needed, name, strlen(name)) == 0 && needed[strlen(name)] == '.')
            return needed;
    }
    return name;
}

bool open_library(const struct image *user, const char *name, struct image *library)
{
    if (strchr(name, '/'))
        return open_if_library(text_copy(name), library);
    name = needed_name(user, name);
    const char *run_path = image_dynamic_text(user, DT_RUNPATH);
    return search_folders(run_path ? NULL : image_dynamic_text(user, DT_RPATH), user, name, library) ||
           search_folders(getenv("LD_LIBRARY_PATH"), user, name, library) ||
           search_folders(run_path, user, name, library) || search_cache(name, library) ||
           search_folders("/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib", user, name,
                          library);
}

char *find_soname(const char *name)
{
    char here[] = ".";
    const struct image no_user = {.path = here};
    struct image library;
    if (strchr(name, '/') || !strstr(name, ".so") || !open_library(&no_user, name, &library))
        return NULL;
    char *path = text_copy(library.path);
    image_close(&library);
    return path;
}
