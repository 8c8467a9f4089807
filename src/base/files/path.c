/* Works on paths as text, and asks the file system only where links or PATH must be followed. */
#include "base/files/path.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *path_real_folder(const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = path_folder(real ? real : path);
    free(real);
    return folder;
}

char *path_absolute(const char *path)
{
    char *current = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = current ? text_format("%s/%s", current, path) : text_copy(path);
    free(current);
    for (size_t length = strlen(absolute); length > 1 && absolute[length - 1] == '/'; length--)
        absolute[length - 1] = '\0';
    return absolute;
}

char *path_resolved(const char *path)
{
    char *absolute = path_absolute(path);
    char *folder = path_folder(absolute);
    char *real = realpath(folder, NULL);
    char *resolved = real ? text_format("%s/%s", real[1] ? real : "", path_base_name(absolute)) : text_copy(absolute);
    free(real);
    free(folder);
    free(absolute);
    return resolved;
}

char *path_search(const char *name)
{
    if (strchr(name, '/'))
        return text_copy(name);
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = length ? text_format("%.*s/%s", length, folder, name) : text_format("./%s", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
        folder += length;
        if (!*folder)
            return NULL;
    }
}
