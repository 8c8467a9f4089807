/* A file system can say how many names a file has, but not which. They nearly always lie side by side, as perl and
 * perl5.36.0 do. So the search starts in the file's folder, widens a level at a time, and ends when it has them all. */
#include "jobs/deploy/hard_links.h"

#include "base/files/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct search {
    const char *root;
    struct statx file;
    uint64_t missing;
    text_vector *names;
};

bool has_name(const text_vector *names, const char *name)
{
    vector_for_each (known, names)
        if (!strcmp(*known, name))
            return true;
    return false;
}

void add_name(text_vector *names, const char *name)
{
    if (!has_name(names, name))
        vector_push(names, text_copy(name));
}

static bool look_up(const char *root, const char *name, struct statx *status)
{
    char *path = text_format("%s%s", root, *name ? name : "/");
    bool exists = statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, status) == 0;
    free(path);
    return exists;
}

static bool is_same_device(const struct statx *a, const struct statx *b)
{
    return a->stx_dev_major == b->stx_dev_major && a->stx_dev_minor == b->stx_dev_minor;
}

/* No link can be made across a mount. Old kernels do not mark mounts, and only the device then tells. */
static bool is_mount(const struct statx *folder, const struct statx *parent)
{
    return folder->stx_attributes & STATX_ATTR_MOUNT_ROOT || !is_same_device(folder, parent);
}

/* Searches the folder's files, and then its subfolders other than `searched`. */
static void search_folder(struct search *search, const char *folder, const struct statx *own, const char *searched)
{
    text_vector entries = {0};
    text_vector subfolders = {0};
    char *path = text_format("%s%s/", search->root, folder);
    error_destroy(folder_list(path, &entries));
    free(path);
    struct statx status;
    vector_for_each (entry, &entries) {
        char *name = text_format("%s/%s", folder, *entry);
        bool exists = search->missing && look_up(search->root, name, &status);
        if (exists && S_ISDIR(status.stx_mode) && !is_mount(&status, own) && strcmp(name, searched) != 0) {
            vector_push(&subfolders, text_copy(name));
        } else if (exists && status.stx_ino == search->file.stx_ino && S_ISREG(status.stx_mode) &&
                   is_same_device(&status, &search->file) && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT)) {
            add_name(search->names, name);
            search->missing--;
        }
        free(name);
    }
    vector_for_each (subfolder, &subfolders)
        if (search->missing)
            search_folder(search, *subfolder, own, searched);
    texts_deinit(&subfolders);
    texts_deinit(&entries);
}

uint64_t find_hard_links(const char *root, const char *name, text_vector *names)
{
    struct search search = {.root = root, .names = names};
    add_name(names, name);
    if (!look_up(root, name, &search.file) || search.file.stx_nlink < 2)
        return 0;
    search.missing = search.file.stx_nlink;
    char *searched = text_copy("");
    char *folder = text_copy(name);
    struct statx inner = {0};
    for (struct statx outer; search.missing && *folder; inner = outer) {
        *strrchr(folder, '/') = '\0';
        if (!look_up(root, folder, &outer) || (*searched && is_mount(&inner, &outer)))
            break;
        search_folder(&search, folder, &outer, searched);
        free(searched);
        searched = text_copy(folder);
    }
    free(folder);
    free(searched);
    return search.missing;
}
