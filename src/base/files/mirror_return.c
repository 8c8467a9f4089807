/* Carries back to the real folders what programs did in a mirror; see base/files/mirror.h.
 *
 * The mirror is first compared with its journal. A file whose identity is in the journal under another name was
 * renamed. A file that is not in the journal is new. A name in the journal with no file was deleted. */
#include "base/files/file.h"
#include "base/files/mirror.h"
#include "base/files/mirror_journal.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOVING_SUFFIX ".graft-moving"
#define KEPT_SUFFIX ".graft-kept"

/* A record of the journal, and what has become of its entry. */
struct mirrored {
    struct journal_record record;
    const char *real;
    char *new_name; /* if it was renamed or linked */
    bool is_deleted;
    bool is_moving; /* the real file waits under a name with MOVING_SUFFIX */
};

/* The state of carrying one mirror back. */
struct carrier {
    char *root;
    struct span journal;
    VECTOR(struct mirrored) entries;
    struct map by_identity;     /* one more than the index of an entry */
    struct map by_path;         /* one more than the index of the last entry for a real path */
    struct map program_folders; /* the real folders of MIRRORED_PROGRAM entries, by hash_of_path */
    text_vector new_files;      /* their real paths */
    text_vector *warnings;
    bool holds_files; /* a new file could not be moved out of the mirror */
};

static uint64_t hash_of_folder(const char *path)
{
    char *folder = path_folder(path);
    uint64_t hash = hash_of_path(folder);
    free(folder);
    return hash;
}

static void read_journal(struct carrier *carrier)
{
    struct cursor cursor = cursor_over(carrier->journal);
    for (struct mirrored entry = {0}; cursor_read(&cursor, &entry.record, sizeof entry.record);) {
        entry.real = cursor_text(&cursor);
        if (cursor.failed)
            break;
        vector_push(&carrier->entries, entry);
        *map_at(&carrier->by_identity, entry.record.identity >> 1) = carrier->entries.count;
        *map_at(&carrier->by_path, hash_of_path(entry.real)) = carrier->entries.count;
        if (entry.record.kind == MIRRORED_PROGRAM)
            *map_at(&carrier->program_folders, hash_of_folder(entry.real)) = true;
    }
}

static struct mirrored *entry_of(struct carrier *carrier, const char *path)
{
    uint64_t number = 0;
    map_find(&carrier->by_identity, identity_of_file(path) >> 1, &number);
    return number ? &carrier->entries.items[number - 1] : NULL;
}

static const struct mirrored *last_entry_for(const struct carrier *carrier, const char *real)
{
    uint64_t number = 0;
    return map_find(&carrier->by_path, hash_of_path(real), &number) ? &carrier->entries.items[number - 1] : NULL;
}

static bool is_noted_as(const struct carrier *carrier, const char *real, enum mirrored_kind kind)
{
    const struct mirrored *entry = last_entry_for(carrier, real);
    return entry && entry->record.kind == kind;
}

static void fail(struct carrier *carrier, const char *real, const char *action)
{
    vector_push(carrier->warnings, text_format("%s: the command %s it in a mirror of its folder, and Graft cannot do "
                                               "so in the real one: %s",
                                               real, action, strerror(errno)));
}

static bool links_to(const char *path, const char *wanted)
{
    char target[PATH_MAX] = {0};
    return readlink(path, target, sizeof target - 1) > 0 && strcmp(target, wanted) == 0;
}

/* Recognizes Graft's links and temporary files without the journal, which lacks its last records if Graft was
 * killed. */
static bool is_grafts_own(const char *path, const char *real)
{
    return links_to(path, real) || strncmp(path_base_name(path), ".graft-", strlen(".graft-")) == 0;
}

static void scan_folder(struct carrier *carrier, const char *real_folder);

static void scan_entry(struct carrier *carrier, const char *path, const char *real)
{
    struct stat status;
    if (is_grafts_own(path, real) || is_noted_as(carrier, real, MIRRORED_UNFINISHED) || lstat(path, &status) != 0)
        return;
    struct mirrored *entry = entry_of(carrier, path);
    if (entry && entry->record.kind == MIRRORED_LINK && !links_to(path, entry->real))
        entry = NULL;
    bool is_in_place = entry && strcmp(entry->real, real) == 0;
    if (S_ISDIR(status.st_mode)) {
        if (!is_in_place && mkdir(real, status.st_mode & ALLPERMS) != 0 && errno != EEXIST)
            fail(carrier, real, "made");
        scan_folder(carrier, real);
    } else if (entry && !is_in_place && !entry->new_name) {
        entry->new_name = text_copy(real);
    } else if (!entry && (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))) {
        vector_push(&carrier->new_files, text_copy(real));
    }
}

static void scan_folder(struct carrier *carrier, const char *real_folder)
{
    char *folder = text_format("%s%s", carrier->root, real_folder);
    text_vector names = {0};
    error_destroy(folder_list(folder, &names));
    vector_for_each (name, &names) {
        char *path = text_format("%s/%s", folder, *name);
        scan_entry(carrier, path, path + strlen(carrier->root));
        free(path);
    }
    texts_deinit(&names);
    free(folder);
}

static uint64_t identity_in_mirror(const struct carrier *carrier, const struct mirrored *entry)
{
    char *path = text_format("%s%s", carrier->root, entry->real);
    uint64_t identity = identity_of_file(path);
    free(path);
    return identity;
}

/* Whether the real file is still the one that was mirrored. Sets errno for the warning if it is not. */
static bool real_file_is_same(const struct mirrored *entry)
{
    errno = ESTALE;
    return entry->record.real_identity && identity_of_file(entry->real) == entry->record.real_identity;
}

/* Moves the real file to a temporary name. All files do that before any gets its new name, since names may have been
 * rotated, as those of log files are. */
static void start_rename(struct carrier *carrier, struct mirrored *entry)
{
    char *aside = text_format("%s" MOVING_SUFFIX, entry->real);
    bool keeps_old_name = identity_in_mirror(carrier, entry) == entry->record.identity;
    entry->is_moving = real_file_is_same(entry) && (keeps_old_name ? link : rename)(entry->real, aside) == 0;
    if (!entry->is_moving)
        fail(carrier, entry->real, "renamed");
    free(aside);
}

static void finish_rename(struct carrier *carrier, const struct mirrored *entry)
{
    char *aside = text_format("%s" MOVING_SUFFIX, entry->real);
    if (rename(aside, entry->new_name) != 0) {
        fail(carrier, entry->real, "renamed");
        rename(aside, entry->real);
    }
    free(aside);
}

static void find_deletions(struct carrier *carrier)
{
    vector_for_each (entry, &carrier->entries)
        entry->is_deleted = entry == last_entry_for(carrier, entry->real) &&
                            entry->record.kind != MIRRORED_UNFINISHED && !entry->new_name &&
                            !identity_in_mirror(carrier, entry) && real_file_is_same(entry);
}

/* Deletes the real file, but only in the folder of a program that works in the mirror. Elsewhere a link may have
 * vanished by mistake, and there is only a warning. */
static void carry_deletion(struct carrier *carrier, const struct mirrored *entry)
{
    errno = EPERM;
    if (entry->record.kind != MIRRORED_LINK || !*map_at(&carrier->program_folders, hash_of_folder(entry->real)) ||
        unlink(entry->real) != 0)
        fail(carrier, entry->real, "deleted");
}

static bool move_link(const struct carrier *carrier, const char *path, const char *place)
{
    char target[PATH_MAX] = {0};
    if (readlink(path, target, sizeof target - 1) < 0)
        return false;
    size_t length = strlen(carrier->root);
    unlink(place);
    return symlink(strncmp(target, carrier->root, length) == 0 ? target + length : target, place) == 0;
}

static bool move_file(const char *path, const struct stat *status, const char *place)
{
    if (rename(path, place) == 0)
        return true;
    struct span contents = {0};
    struct error *error = file_map(path, &contents);
    if (!error)
        error = file_write(place, contents, status->st_mode & ACCESSPERMS);
    bool is_moved = !error;
    int cause = errno;
    if (is_moved)
        utimensat(AT_FDCWD, place, (const struct timespec[]){status->st_atim, status->st_mtim}, 0);
    error_destroy(error);
    file_unmap(contents);
    errno = cause;
    return is_moved;
}

static bool was_written_later(const char *real, const struct stat *new_file)
{
    struct stat status;
    if (lstat(real, &status) != 0)
        return false;
    return status.st_mtim.tv_sec != new_file->st_ctim.tv_sec ? status.st_mtim.tv_sec > new_file->st_ctim.tv_sec
                                                             : status.st_mtim.tv_nsec > new_file->st_ctim.tv_nsec;
}

/* Whether the real file must not be replaced by the new file in the mirror. That is so if it was written later; if it
 * appeared after the mirror was made, since the command has then never seen it; and if the new file took the place of a
 * stand-in, since it may have been made from that stand-in. */
static bool must_be_spared(const struct carrier *carrier, const char *real, const struct stat *new_file)
{
    const struct mirrored *entry = last_entry_for(carrier, real);
    if (!entry)
        return identity_of_file(real) != 0;
    return entry->record.kind == MIRRORED_FILE || entry->record.kind == MIRRORED_PROGRAM ||
           was_written_later(real, new_file);
}

static void carry_new_file(struct carrier *carrier, const char *real)
{
    char *path = text_format("%s%s", carrier->root, real);
    struct stat status = {0};
    bool is_there = lstat(path, &status) == 0;
    bool has_rival = is_there && must_be_spared(carrier, real, &status);
    char *place = text_format("%s%s", real, has_rival ? KEPT_SUFFIX : "");
    if (is_there && !(S_ISLNK(status.st_mode) ? move_link(carrier, path, place) : move_file(path, &status, place))) {
        fail(carrier, real, "wrote");
        carrier->holds_files = true;
    } else if (has_rival) {
        vector_push(
            carrier->warnings,
            text_format("%s: the command wrote it in a mirror of its folder; to spare the real one, that is kept as %s",
                        real, place));
    }
    free(place);
    free(path);
}

static void carry_changes(struct carrier *carrier, bool trusts_deletions)
{
    vector_for_each (entry, &carrier->entries) {
        if (entry->new_name)
            start_rename(carrier, entry);
        else if (entry->is_deleted && trusts_deletions)
            carry_deletion(carrier, entry);
    }
    vector_for_each (entry, &carrier->entries)
        if (entry->is_moving)
            finish_rename(carrier, entry);
    vector_for_each (real, &carrier->new_files)
        carry_new_file(carrier, *real);
}

/* Whether only this user can write to the folder. In any other, the journal could be forged. */
static bool is_own_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static void carrier_deinit(struct carrier *carrier)
{
    vector_for_each (entry, &carrier->entries)
        free(entry->new_name);
    vector_deinit(&carrier->entries);
    map_deinit(&carrier->by_identity);
    map_deinit(&carrier->by_path);
    map_deinit(&carrier->program_folders);
    texts_deinit(&carrier->new_files);
    file_unmap(carrier->journal);
    free(carrier->root);
}

/* Reads the journal, and compares the mirror with it. Returns false if the journal grew meanwhile, as it can when Graft
 * is dying of a signal while another thread adds a file. */
static bool scan_mirror(struct carrier *carrier, const char *journal)
{
    error_destroy(file_map(journal, &carrier->journal));
    read_journal(carrier);
    if (!carrier->entries.count)
        return true;
    scan_folder(carrier, "");
    find_deletions(carrier);
    struct stat status;
    return stat(journal, &status) == 0 && (size_t)status.st_size == carrier->journal.size;
}

/* The journal is removed at the end, so that a mirror which is half removed is never carried back again. */
bool mirror_carry_back(const char *folder, text_vector *warnings)
{
    char *canary = text_format("%s/" MIRROR_CANARY_NAME, folder);
    char *journal = text_format("%s/" MIRROR_JOURNAL_NAME, folder);
    bool holds_files = false;
    for (bool is_done = !is_own_folder(folder); !is_done;) {
        struct carrier carrier = {text_format("%s/" MIRROR_ROOT_NAME, folder), .warnings = warnings};
        is_done = scan_mirror(&carrier, journal);
        if (is_done && carrier.entries.count) {
            carry_changes(&carrier, unlink(canary) == 0);
            unlink(journal);
        }
        holds_files = carrier.holds_files;
        carrier_deinit(&carrier);
    }
    free(journal);
    free(canary);
    return !holds_files;
}
