/* Finds a library's successor as the loader and ldconfig would; see the header. */
#include "jobs/deploy/successor.h"

#include "base/files/file.h"
#include "base/files/rooted.h"
#include "base/memory.h"
#include "binary/elf/image.h"

#include <string.h>

/* The real path of the library with this name, if it has the soname. */
static char *library_named(const char *root, const char *folder, const char *name, const char *soname)
{
    char *path = text_format("%s/%s", folder, name);
    char *real = root_resolve(root, path);
    struct image image = {0};
    if (real)
        error_destroy(image_open(real, &image));
    const char *found = image.path ? image_dynamic_text(&image, DT_SONAME) : NULL;
    if (!found || strcmp(found, soname) != 0) {
        free(real);
        real = NULL;
    }
    image_close(&image);
    free(path);
    return real;
}

static int compare_latest_first(const void *left, const void *right)
{
    return strverscmp(*(char *const *)right, *(char *const *)left);
}

/* Whether the name is the soname and then a version. A package manager's spare copy, such as NAME.dpkg-new, is not. */
static bool is_versioned(const char *name, const char *soname)
{
    size_t length = strlen(soname);
    return !strncmp(name, soname, length) && name[length] == '.' &&
           !name[length + strspn(name + length, ".0123456789")];
}

/* The link that is named after the soname leads to the library in use. If ldconfig has yet to make it, the highest
 * version is the one that it will choose. */
char *find_successor(const struct bundle_file *file, const char *root)
{
    if (!file->soname || strchr(file->soname, '/'))
        return NULL;
    char *folder = path_folder(file->path);
    char *successor = library_named(root, folder, file->soname, file->soname);
    char *place = successor ? NULL : root_resolve(root, folder);
    text_vector names = {0};
    if (place)
        error_destroy(folder_list(place, &names));
    vector_sort(&names, compare_latest_first);
    vector_for_each (name, &names)
        if (!successor && is_versioned(*name, file->soname))
            successor = library_named(root, folder, *name, file->soname);
    texts_deinit(&names);
    free(place);
    free(folder);
    return successor;
}
