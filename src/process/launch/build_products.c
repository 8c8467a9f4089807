/* Looks at a file's surroundings for the signs of a build, and for its other names. */
#include "process/launch/build_products.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "process/launch/mounts.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEPTH_IN_BUILD = 4,
    MAX_ENTRIES_SEARCHED = 5000,
};

/* A folder with one of these is the top of a build. The last is the standard tag of a folder of generated files. */
static const char *const build_marks[] = {"Makefile", "makefile", "GNUmakefile", "build.ninja", "CACHEDIR.TAG"};

/* The root and a folder that all users share, such as /tmp, are no one's project. */
static bool may_be_project(const char *folder)
{
    struct stat status;
    return strcmp(folder, "/") != 0 && stat(folder, &status) == 0 && !(status.st_mode & S_ISVTX);
}

static bool has_build_mark(const char *folder)
{
    bool has_one = false;
    for (size_t i = 0; i < COUNT_OF(build_marks) && !has_one; i++) {
        char *mark = text_format("%s/%s", folder, build_marks[i]);
        has_one = access(mark, F_OK) == 0;
        free(mark);
    }
    return has_one;
}

/* The file lies a little below a build's mark, or has several links and lies a little below the current folder. */
static bool is_build_product(const char *file)
{
    struct stat status;
    bool is_linked = stat(file, &status) == 0 && status.st_nlink > 1;
    bool is_product = false;
    char *folder = path_folder(file);
    uint32_t levels = access(folder, W_OK) == 0 ? MAX_DEPTH_IN_BUILD : 0;
    for (; levels && !is_product && may_be_project(folder); levels--) {
        is_product = has_build_mark(folder) || (is_linked && file_is_same(folder, "."));
        char *parent = path_folder(folder);
        free(folder);
        folder = parent;
    }
    free(folder);
    return is_product;
}

static bool is_elf_file(const char *path)
{
    char magic[SELFMAG];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_elf = descriptor >= 0 && pread(descriptor, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
    if (descriptor >= 0)
        close(descriptor);
    return is_elf;
}

/* A command that starts a built program directly is not the tool that builds it. */
bool command_may_rebuild(char *const *command, const char *file)
{
    if (!is_build_product(file))
        return false;
    char *found = path_search(command[0]);
    char *program = found ? realpath(found, NULL) : NULL;
    bool starts_product = program && is_build_product(program) && is_elf_file(program);
    free(program);
    free(found);
    return !starts_product;
}

struct link_search {
    const char *file;
    dev_t device;
    ino_t inode;
    uint64_t links_left;
    uint32_t entries_left;
    text_vector *links;
};

/* A folder's entry gives the inode of the file that is really there, even beneath a mount. */
static bool is_other_link(const struct link_search *search, const char *folder, const char *link)
{
    struct stat status;
    return strcmp(link, search->file) != 0 &&
           (file_is_same(link, search->file) ||
            (is_mount_point(link) && stat(folder, &status) == 0 && status.st_dev == search->device));
}

/* Appends the folder's own folders to `below`, unless that is NULL. */
static void search_folder(struct link_search *search, const char *path, text_vector *below)
{
    DIR *folder = search->links_left && search->entries_left ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && search->links_left && search->entries_left && (entry = readdir(folder));
         search->entries_left--) {
        if (below && entry->d_type == DT_DIR && entry->d_name[0] != '.')
            vector_push(below, text_format("%s/%s", path, entry->d_name));
        char *link = entry->d_ino == search->inode ? text_format("%s/%s", path, entry->d_name) : NULL;
        if (link && is_other_link(search, path, link)) {
            vector_push(search->links, text_copy(link));
            search->links_left--;
        }
        free(link);
    }
    if (folder)
        closedir(folder);
}

void find_other_links(const char *file, text_vector *links)
{
    struct stat status;
    if (stat(file, &status) != 0 || status.st_nlink < 2)
        return;
    struct link_search search = {file, status.st_dev, status.st_ino, status.st_nlink - 1, MAX_ENTRIES_SEARCHED, links};
    text_vector nearby = {0};
    char *folder = path_folder(file);
    if (strcmp(folder, "/") != 0)
        vector_push(&nearby, path_folder(folder));
    search_folder(&search, folder, &nearby);
    vector_for_each (other, &nearby)
        search_folder(&search, *other, NULL);
    texts_deinit(&nearby);
    free(folder);
}
