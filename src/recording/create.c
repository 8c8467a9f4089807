/* Creates a recording's folder, as folder.h declares, without harm to whatever is at that path. Only an empty folder,
 * or an idle recording that holds nothing else, is ever replaced. */
#include "base/files/file.h"
#include "base/files/scratch.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "recording/folder.h"
#include "recording/in_use.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static struct error *write_marker(const char *folder, enum recording_kind kind)
{
    struct recording_marker marker = {file_header_create(RECORDING_FORMAT, sizeof marker), .kind = kind};
    return recording_put_file(folder, RECORDING_MARKER_NAME, (struct span){(const uint8_t *)&marker, sizeof marker, 0});
}

static bool is_absent_or_empty(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    bool is_empty = !error && !names.count;
    error_destroy(error);
    texts_deinit(&names);
    return is_empty;
}

/* Whether Graft could have made a file of this name: the marker, a "lost-" file, a file named by 16 hexadecimal digits,
 * or the temporary file of one that is still being written. */
static bool is_part_of_recording(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return strncmp(name, ".graft-", strlen(".graft-")) == 0 ||
           strncmp(name, RECORDING_MARKER_NAME ".", strlen(RECORDING_MARKER_NAME ".")) == 0 ||
           strcmp(name, RECORDING_MARKER_NAME) == 0 ||
           strncmp(name, RECORDING_LOSS_PREFIX, strlen(RECORDING_LOSS_PREFIX)) == 0 ||
           (digits == 2 * sizeof(uint64_t) && (name[digits] == '.' || name[digits] == '-'));
}

/* Fails if the folder holds other files. A marker alone proves little, since an instrumented program puts one into
 * whichever folder it is given, even a home folder. */
static struct error *check_only_recording(const char *path)
{
    text_vector names = {0};
    struct error *error = folder_list(path, &names);
    for (size_t i = 0; !error && i < names.count; i++)
        if (!is_part_of_recording(names.items[i]))
            error = error_create("%s: holds %s, which is no part of a recording, so it is left alone; move that out, "
                                 "or choose another name with -o",
                                 path, names.items[i]);
    texts_deinit(&names);
    return error;
}

static struct error *check_replaceable(const char *path)
{
    if (is_absent_or_empty(path))
        return NULL;
    if (folder_is_recording(path))
        return check_only_recording(path);
    return error_create("%s: exists and is no recording, so it is left alone; move it, or choose another name with -o",
                        path);
}

/* Fails if anything still writes to the recording. `*lock` gets a descriptor that locks it, or -1. */
static struct error *check_idle(const char *path, int *lock)
{
    *lock = recording_lock(path);
    if (*lock < 0)
        return NULL;
    TRY(check_no_other_graft(path, *lock));
    return check_no_process_records(path);
}

/* Removes the recording `old`, and gives its name to the one at `path`, provided that both are idle. */
static struct error *replace_old(const char *path, const char *absolute, const char *old)
{
    int locks[] = {-1, -1};
    struct error *error = check_idle(path, &locks[0]);
    if (!error)
        error = check_idle(old, &locks[1]);
    if (!error) {
        path_remove(old);
        error = rename(absolute, old) == 0 ? NULL : error_from_errno("%s: cannot keep it as %s", path, old);
    }
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        if (locks[i] >= 0)
            close(locks[i]);
    return error;
}

static struct error *keep_as_old(const char *path)
{
    TRY(check_replaceable(path));
    if (!folder_is_recording(path))
        return NULL;
    char *absolute = path_absolute(path);
    char *old = text_format("%s.old", absolute);
    struct error *error = check_replaceable(old);
    if (!error)
        error = replace_old(path, absolute, old);
    free(old);
    free(absolute);
    return error;
}

/* If this process is a rank of an MPI job, returns a file name that is the same in all its ranks; otherwise NULL. The
 * first rank puts that file into the recording, which tells the others to append. */
static char *name_of_job(void)
{
    static const char *const variables[] = {"OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE", "PMI_JOBID",
                                            "PMI_KVSNAME", "SLURM_STEP_ID"};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            hash = XXH3_64bits_withSeed(value, strlen(value), hash) | 1;
    }
    const char *allocation = getenv("SLURM_JOB_ID");
    if (hash && allocation)
        hash = XXH3_64bits_withSeed(allocation, strlen(allocation), hash);
    return hash ? text_format("%016" PRIx64 ".job", hash) : NULL;
}

struct error *recording_check_place(const char *path, enum recording_kind kind, bool append)
{
    char *job = name_of_job();
    bool may_be_in_the_making = job; /* another rank may be creating the folder right now */
    free(job);
    if (append && folder_is_recording(path))
        return recording_expect_kind(path, kind);
    return may_be_in_the_making ? NULL : check_replaceable(path);
}

/* Starts the recording, once no other rank is doing so. The lock on the folder is deliberately never released, so that
 * it lasts as long as this Graft. */
static struct error *start_alone(const char *path, enum recording_kind kind, bool append, const char *job)
{
    char *job_path = job ? text_format("%s/%s", path, job) : NULL;
    append |= job_path && access(job_path, F_OK) == 0;
    free(job_path);
    if (append && folder_is_recording(path)) {
        recording_lock(path);
        return recording_expect_kind(path, kind);
    }
    TRY(keep_as_old(path));
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return error_from_errno("%s: cannot make the folder", path);
    TRY(check_no_other_graft(path, recording_lock(path)));
    TRY(write_marker(path, kind));
    return job ? recording_put_file(path, job, (struct span){0}) : NULL;
}

/* Each rank of an MPI job may run Graft. They take turns, and all but the first append. */
struct error *recording_start(const char *path, enum recording_kind kind, bool append)
{
    char *job = name_of_job();
    char *absolute = path_absolute(path);
    char *parent = path_folder(absolute);
    int lock = job || append ? open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (lock >= 0)
        flock(lock, LOCK_EX);
    struct error *error = start_alone(path, kind, append, job);
    if (lock >= 0)
        close(lock);
    free(parent);
    free(absolute);
    free(job);
    return error;
}

struct error *recording_create(const char *path, enum recording_kind kind,
                               struct error *(*fill)(const void *context, const char *folder), const void *context)
{
    TRY(check_replaceable(path));
    char *absolute = path_absolute(path);
    char *parent = path_folder(absolute);
    char *staged = NULL;
    struct error *error = scratch_create_folder(parent, &staged);
    if (!error)
        error = write_marker(staged, kind);
    if (!error)
        error = fill(context, staged);
    if (!error)
        error = keep_as_old(path);
    if (!error)
        error = folder_publish(staged, path);
    scratch_remove(staged);
    free(staged);
    free(parent);
    free(absolute);
    return error;
}
