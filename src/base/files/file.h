/* Whole files and paths. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/files/mapped_file.h"
#include "base/files/path.h"
#include "base/vector.h"

#include <stdio.h>
#include <sys/types.h>

/* Writes aside and renames, so that `path` holds the old file or the whole new one, even after a signal. */
struct error *file_write(const char *path, struct span contents, mode_t mode);

/* The same, with the access rules of the open file `original`; see access_copy in base/files/access.h. */
struct error *file_write_like(const char *path, struct span contents, int original, bool with_privilege,
                              uint32_t *losses);

/* As file_write, for a file that is written bit by bit. */
struct file_output {
    FILE *stream;
    const char *path;
    char *temporary;
};

struct error *file_output_begin(const char *path, struct file_output *output);

/* Puts the file in place, unless there is an `error`, which is passed on. */
struct error *file_output_end(struct file_output *output, mode_t mode, struct error *error);

/* The mode of a new data file, under the umask. */
mode_t file_default_mode(void);

/* Fails now if file_write would certainly fail later. */
struct error *file_check_writable(const char *path);

/* To be asked before a look into a file that may be a pipe, whose writer an open would wake. */
bool file_is_regular(const char *path);

bool file_is_same(const char *path, const char *other);

/* The names in a folder, sorted, without "." and "..". */
struct error *folder_list(const char *path, text_vector *names);

/* Renames a private folder that was filled aside, and gives it the usual mode. */
struct error *folder_publish(const char *staged, const char *path);

/* Removes a file or a folder with all in it, following no link. Safe in a signal handler. */
void path_remove(const char *path);
