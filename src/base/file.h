/* Whole files and paths. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

/* Maps a regular file read-only. The span's address is zero. */
struct error *file_map(const char *path, struct span *contents);
void file_unmap(struct span contents);

/* Writes aside and renames, so that `path` holds the old file or the whole new one, even after a signal. */
struct error *file_write(const char *path, struct span contents, mode_t mode);

/* The mode of a new data file, under the umask. */
mode_t file_default_mode(void);

/* Fails now if file_write would certainly fail later. */
struct error *file_check_writable(const char *path);

bool file_is_same(const char *path, const char *other);

/* The names in a folder, sorted, without "." and "..". */
struct error *folder_list(const char *path, text_vector *names);

/* Removes a file or a folder with all in it, following no link. Safe in a signal handler. */
void path_remove(const char *path);

const char *path_base_name(const char *path);
char *path_folder(const char *path);
char *path_absolute(const char *path);

/* Where execvp would find `name`, or NULL. A name with a slash is a path already. */
char *path_search(const char *name);
