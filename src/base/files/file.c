/* Writes each file as a scratch file in its final folder, and then renames it. Also lists and removes folders. */
#include "base/files/file.h"

#include "base/files/access.h"
#include "base/files/scratch.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *file_output_begin(const char *path, struct file_output *output)
{
    *output = (struct file_output){.path = path};
    TRY(file_check_writable(path));
    char *folder = path_folder(path);
    int descriptor = scratch_create_file(folder, &output->temporary);
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    struct error *error = output->stream ? NULL : error_from_errno("%s: cannot write", path);
    free(folder);
    if (error) {
        scratch_remove(output->temporary);
        free(output->temporary);
        output->temporary = NULL;
    }
    return error;
}

static struct error *flush_output(const struct file_output *output)
{
    bool is_written = !ferror(output->stream) && fflush(output->stream) == 0;
    return is_written ? NULL : error_from_errno("%s: cannot write", output->path);
}

/* Closes the temporary file and, unless there is an error, renames it. An output is dropped if any input changed while
 * it was being read, since it may then mix old and new contents. */
static struct error *put_in_place(struct file_output *output, struct error *error)
{
    if (fclose(output->stream) != 0 && !error)
        error = error_from_errno("%s: cannot write", output->path);
    if (!error)
        error = mapped_files_check();
    if (!error && rename(output->temporary, output->path) != 0)
        error = error_from_errno("%s: cannot write", output->path);
    scratch_remove(output->temporary);
    free(output->temporary);
    return error;
}

struct error *file_output_end(struct file_output *output, mode_t mode, struct error *error)
{
    if (!error)
        error = flush_output(output);
    if (!error && fchmod(fileno(output->stream), mode) != 0)
        error = error_from_errno("%s: cannot write", output->path);
    return put_in_place(output, error);
}

struct error *file_write_like(const char *path, struct span contents, int original, bool with_privilege,
                              uint32_t *losses)
{
    struct file_output output;
    TRY(file_output_begin(path, &output));
    if (contents.size)
        fwrite(contents.bytes, 1, contents.size, output.stream);
    struct error *error = flush_output(&output);
    *losses = error ? 0 : access_copy(original, fileno(output.stream), with_privilege);
    return put_in_place(&output, error);
}

struct error *file_write(const char *path, struct span contents, mode_t mode)
{
    struct file_output output;
    TRY(file_output_begin(path, &output));
    if (contents.size)
        fwrite(contents.bytes, 1, contents.size, output.stream);
    return file_output_end(&output, mode, NULL);
}

struct error *file_check_writable(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return error_from_errno("%s: cannot write", path);
    if (exists && !S_ISREG(status.st_mode))
        return error_create("%s: cannot write: it exists and is no regular file; choose another name", path);
    char *folder = path_folder(path);
    char *inside = text_format("%s/.", folder);
    struct error *error = access(inside, W_OK | X_OK) == 0 ? NULL : error_from_errno("%s: cannot write", path);
    free(inside);
    free(folder);
    return error;
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_same(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_dot_entry(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

struct error *folder_list(const char *path, text_vector *names)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_from_errno("%s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!is_dot_entry(entry->d_name))
            vector_push(names, text_copy(entry->d_name));
    closedir(folder);
    vector_sort(names, compare_names);
    return NULL;
}

/* Uses getdents64 because opendir allocates, which a signal handler may not. */
static void remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            if (!is_dot_entry(entry->d_name))
                remove_at(folder, entry->d_name);
            offset += entry->d_reclen;
        }
    }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void path_remove(const char *path)
{
    remove_at(AT_FDCWD, path);
}

mode_t file_default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

struct error *folder_publish(const char *staged, const char *path)
{
    TRY(mapped_files_check());
    mode_t mode = file_default_mode();
    if (chmod(staged, mode | (mode & 0444) >> 2) != 0 || rename(staged, path) != 0)
        return error_from_errno("%s: cannot write", path);
    return NULL;
}
