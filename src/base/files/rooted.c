/* Walks paths one component at a time, since older kernels and many sandboxes have no openat2. */
#include "base/files/rooted.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40 /* as in the kernel */
};

struct error *root_from_name(const char *name, char **root)
{
    struct stat status;
    *root = NULL;
    if (stat(name, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_create("%s: is no folder; give --root the folder that stands for /", name);
    *root = realpath(name, NULL);
    if (!*root)
        return error_from_errno("--root %s", name);
    if (!strcmp(*root, "/"))
        **root = '\0';
    return NULL;
}

static void replace_text(char **text, char *replacement)
{
    free(*text);
    *text = replacement;
}

static bool is_component(const char *start, size_t length, const char *name)
{
    return length == strlen(name) && !strncmp(start, name, length);
}

/* Moves the first component of `*rest` to the end of `*done`, or, if it is a link, puts its target in its place. */
static bool resolve_component(size_t root_length, char **done, char **rest, uint32_t *links)
{
    const char *name = *rest + strspn(*rest, "/");
    size_t length = strcspn(name, "/");
    char target[PATH_MAX] = "";
    if (is_component(name, length, "..")) {
        if (strlen(*done) > root_length)
            *strrchr(*done, '/') = '\0';
    } else if (length && !is_component(name, length, ".")) {
        replace_text(done, text_format("%s/%.*s", *done, (int)length, name));
        if (readlink(*done, target, sizeof target - 1) < 0 && errno != EINVAL)
            return false;
    }
    if (target[0])
        *(target[0] == '/' ? *done + root_length : strrchr(*done, '/')) = '\0';
    replace_text(rest, text_format("%s%s", target, name + length));
    errno = ELOOP;
    return !target[0] || ++*links <= MAX_LINKS;
}

char *root_resolve(const char *root, const char *path)
{
    char *done = text_copy(root);
    char *rest = text_copy(path);
    for (uint32_t links = 0; done && *rest;)
        if (!resolve_component(strlen(root), &done, &rest, &links))
            replace_text(&done, NULL);
    free(rest);
    return done;
}

bool path_is_normal(const char *path)
{
    if (path[0] != '/' || strlen(path) >= PATH_MAX)
        return false;
    for (size_t length; *path; path += length) {
        length = strcspn(++path, "/");
        if (!length || is_component(path, length, ".") || is_component(path, length, ".."))
            return false;
    }
    return true;
}

int open_beneath(int folder, const char *path, int flags)
{
    path += strspn(path, "/");
    const char *slash = strchr(path, '/');
    if (!slash)
        return openat(folder, *path ? path : ".", flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char *name = text_format("%.*s", (int)(slash - path), path);
    int inner = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    free(name);
    if (inner < 0)
        return -1;
    int descriptor = open_beneath(inner, slash, flags);
    close(inner);
    return descriptor;
}

bool root_file_is_public(const char *root, const char *path)
{
    char *place = text_copy(path);
    bool is_public = true;
    for (mode_t needed = S_IROTH | S_IRGRP; is_public && strlen(place) > strlen(root); needed = S_IXOTH | S_IXGRP) {
        struct stat status;
        is_public = stat(place, &status) == 0 && (status.st_mode & needed) == needed;
        *strrchr(place, '/') = '\0';
    }
    free(place);
    return is_public;
}
