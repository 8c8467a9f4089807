/* Builds a mirror, and records each entry that it makes in the journal. mirror_return.c carries changes back. */
#include "base/files/mirror.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "base/files/mirror_journal.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Inode numbers are soon reused, so the identity includes the time of birth. */
uint64_t identity_of_file(const char *path)
{
    struct statx status = {0};
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
              STATX_TYPE | STATX_INO | STATX_BTIME, &status) != 0)
        return 0;
    const uint64_t parts[] = {status.stx_ino, status.stx_mode & S_IFMT, (uint64_t)status.stx_btime.tv_sec,
                              status.stx_btime.tv_nsec};
    return XXH3_64bits(parts, sizeof parts) >> 1 | 1;
}

uint64_t hash_of_path(const char *path)
{
    return XXH3_64bits(path, strlen(path)) >> 1;
}

static void note(struct mirror *mirror, enum mirrored_kind kind, const char *real)
{
    char *path = text_format("%s%s", mirror->root, real);
    const struct journal_record record = {identity_of_file(path), identity_of_file(real), kind};
    fwrite(&record, sizeof record, 1, mirror->journal);
    fwrite(real, strlen(real) + 1, 1, mirror->journal);
    free(path);
}

static struct error *flush_journal(struct mirror *mirror)
{
    return fflush(mirror->journal) == 0 && !ferror(mirror->journal) ? NULL : error_from_errno("%s", mirror->root);
}

/* Links each entry of a real folder into the mirror. A name is linked only once, so that a link which a program has
 * deleted stays deleted. */
static struct error *link_entries(struct mirror *mirror, const char *real_folder)
{
    text_vector names = {0};
    error_destroy(folder_list(*real_folder ? real_folder : "/", &names)); /* it may allow traversal only */
    struct error *error = NULL;
    for (size_t i = 0; i < names.count && !error; i++) {
        char *real = text_format("%s/%s", real_folder, names.items[i]);
        char *link = text_format("%s%s", mirror->root, real);
        bool is_new = !(*map_at(&mirror->linked, hash_of_path(real)))++;
        if (is_new && symlink(real, link) == 0)
            note(mirror, MIRRORED_LINK, real);
        else if (is_new && errno != EEXIST)
            error = error_from_errno("%s", link);
        free(link);
        free(real);
    }
    texts_deinit(&names);
    return error;
}

static bool is_older(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Makes the mirror's folder `path` for the folder `real`, or brings it up to date. A link in its place is removed
 * first, since through that link a stand-in would be written over its original. */
static struct error *mirror_folder(struct mirror *mirror, const char *real, const char *path)
{
    struct stat status;
    struct stat original;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        unlink(path);
        if (mkdir(path, 0700) != 0)
            return error_from_errno("%s", path);
        access_copy_to_folder(*real ? real : "/", path);
        note(mirror, MIRRORED_FOLDER, real);
    } else if (stat(*real ? real : "/", &original) != 0 || is_older(original.st_mtim, status.st_mtim)) {
        return NULL;
    }
    return link_entries(mirror, real);
}

static struct error *mirror_folders(struct mirror *mirror, const char *original)
{
    struct error *error = NULL;
    for (const char *slash = strchr(original, '/'); slash && !error; slash = strchr(slash + 1, '/')) {
        char *real = text_format("%.*s", (int)(slash - original), original);
        char *path = text_format("%s%s", mirror->root, real);
        error = mirror_folder(mirror, real, path);
        free(path);
        free(real);
    }
    return error;
}

struct error *mirror_init(const char *folder, struct mirror *mirror)
{
    *mirror = (struct mirror){text_format("%s/" MIRROR_ROOT_NAME, folder)};
    char *canary = text_format("%s/" MIRROR_CANARY_NAME, folder);
    char *journal = text_format("%s/" MIRROR_JOURNAL_NAME, folder);
    int descriptor = open(journal, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    mirror->journal = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool is_made = mirror->journal && symlink(MIRROR_JOURNAL_NAME, canary) == 0;
    struct error *error = is_made ? NULL : error_from_errno("%s", folder);
    free(journal);
    free(canary);
    return error ? error : mirror_folders(mirror, "/");
}

void mirror_deinit(struct mirror *mirror)
{
    if (mirror->journal)
        fclose(mirror->journal);
    map_deinit(&mirror->linked);
    free(mirror->root);
    *mirror = (struct mirror){0};
}

/* The journal is written before the link is removed, so that after a kill or a failure the removal is not taken for the
 * command's doing. */
struct error *mirror_make_room(struct mirror *mirror, const char *original)
{
    TRY(mirror_folders(mirror, original));
    note(mirror, MIRRORED_UNFINISHED, original);
    TRY(flush_journal(mirror));
    char *place = text_format("%s%s", mirror->root, original);
    unlink(place);
    free(place);
    return NULL;
}

struct error *mirror_note_file(struct mirror *mirror, const char *original, bool works_in_mirror)
{
    note(mirror, works_in_mirror ? MIRRORED_PROGRAM : MIRRORED_FILE, original);
    return flush_journal(mirror);
}
