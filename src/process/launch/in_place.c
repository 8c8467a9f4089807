/* Mounts a file over its original, or lists it for the loader; see the header. */
#include "process/launch/in_place.h"

#include "base/embed.h"
#include "base/files/file.h"
#include "base/files/version.h"
#include "base/memory.h"
#include "process/launch/build_products.h"
#include "process/launch/loader.h"
#include "process/launch/mounts.h"
#include "runtime/abi/audit_protocol.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

EMBED_FILE(loader_library, GUEST_FOLDER "/" LOADER_LIBRARY_NAME)

struct error *loader_library_write(const char *folder)
{
    char *path = text_format("%s/" LOADER_LIBRARY_NAME, folder);
    struct error *error = file_write(path, loader_library(), 0644);
    free(path);
    return error;
}

bool stand_in_by_mount(const char *original, const char *stand_in)
{
    text_vector links = {0};
    find_other_links(original, &links);
    bool is_mounted = bind_read_only(stand_in, original);
    vector_for_each (link, &links)
        is_mounted = is_mounted && bind_read_only(stand_in, *link);
    texts_deinit(&links);
    return is_mounted;
}

void remove_mounted_stand_in(const char *original)
{
    struct stat stand_in;
    struct stat other;
    text_vector links = {0};
    if (stat(original, &stand_in) != 0 || umount2(original, MNT_DETACH) != 0)
        return;
    find_other_links(original, &links);
    vector_for_each (link, &links)
        if (stat(*link, &other) == 0 && other.st_dev == stand_in.st_dev && other.st_ino == stand_in.st_ino)
            umount2(*link, MNT_DETACH);
    texts_deinit(&links);
}

static bool is_own_library(const char *path)
{
    struct span contents;
    struct span own = loader_library();
    error_destroy(file_map(path, &contents));
    bool is_own = contents.size == own.size && memcmp(contents.bytes, own.bytes, own.size) == 0;
    file_unmap(contents);
    return is_own;
}

/* In a folder that cannot be written, the library of another Graft serves too, unless it is damaged. A link could lead
 * to a file that others can write. */
static struct error *provide_library(const char *folder, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_create("%s is not a regular file", path);
    struct error *error = is_own_library(path) ? NULL : loader_library_write(folder);
    if (!error)
        return NULL;
    struct image other;
    struct error *damage = image_open(path, &other);
    if (!damage)
        image_close(&other);
    error_destroy(damage ? damage : error);
    return damage ? error : NULL;
}

/* One library serves all the files of the list, also those that an outer `graft run` has put there. */
static struct error *prepare_loader(const char *folder)
{
    const char *in_use = getenv("LD_AUDIT");
    if (getenv(LISTED_STAND_INS_VARIABLE) && in_use && strstr(in_use, "/" LOADER_LIBRARY_NAME))
        return NULL;
    if (access("/proc/self/exe", F_OK) != 0)
        return error_create("/proc is not mounted");
    char *path = text_format("%s/" LOADER_LIBRARY_NAME, folder);
    struct error *error = provide_library(folder, path);
    if (!error && !use_audit_library(path, 0))
        error = error_from_errno("LD_AUDIT");
    free(path);
    return error;
}

static struct error *check_loadable(const char *stand_in)
{
    if (strpbrk(stand_in, ":$"))
        return error_create("the loader takes no path with `:` or `$`");
    struct image image;
    TRY(image_open(stand_in, &image));
    bool escapes = escapes_loader(&image);
    image_close(&image);
    return escapes ? error_create("glibc's loader does not start it") : NULL;
}

struct error *stand_in_by_loader(const char *original, const char *stand_in, const char *folder)
{
    TRY(check_loadable(stand_in));
    TRY(prepare_loader(folder));
    const char *others = getenv(LISTED_STAND_INS_VARIABLE);
    char *list = text_format("%" PRIu64 "=%s:%s", file_version(original, 0), stand_in, others ? others : "");
    bool is_set = setenv(LISTED_STAND_INS_VARIABLE, list, true) == 0;
    free(list);
    return is_set ? NULL : error_from_errno(LISTED_STAND_INS_VARIABLE);
}
