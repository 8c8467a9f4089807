/* Writes whole files safely, and lists and removes folders. Reading is in base/files/mapped_file.h. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/files/mapped_file.h"
#include "base/files/path.h"
#include "base/vector.h"

#include <stdio.h>
#include <sys/types.h>

/* Writes a temporary file and renames it, so that `path` holds the old file or the whole new one, even after a
 * signal. */
struct error *file_write(const char *path, struct span contents, mode_t mode);

/* As file_write, but gives the file the access rules of the open file `original`. See access_copy in
 * base/files/access.h for `with_privilege` and `losses`. */
struct error *file_write_like(const char *path, struct span contents, int original, bool with_privilege,
                              uint32_t *losses);

/* A file that is written through a stream, and appears under its name only when it is complete. `path` is borrowed. */
struct file_output {
    FILE *stream;
    const char *path;
    char *temporary;
};

struct error *file_output_begin(const char *path, struct file_output *output);

/* Closes the stream, and gives the file its mode and name. If the caller passes an `error`, the file is discarded and
 * that error is returned. */
struct error *file_output_end(struct file_output *output, mode_t mode, struct error *error);

/* The mode of a new data file, under the umask. */
mode_t file_default_mode(void);

/* Fails now if file_write would certainly fail later. */
struct error *file_check_writable(const char *path);

/* Whether `path` leads to a regular file. Ask this before peeking into what may be a pipe, since opening a pipe wakes
 * its writer. */
bool file_is_regular(const char *path);

/* Whether both paths lead to the same existing file. */
bool file_is_same(const char *path, const char *other);

/* Appends the names in a folder, without "." and "..", and sorts the list. Release it with texts_deinit. */
struct error *folder_list(const char *path, text_vector *names);

/* Renames the private folder `staged`, which is now complete, to `path`, and gives it the umask's mode. Fails if an
 * input file changed while it was being read. */
struct error *folder_publish(const char *staged, const char *path);

/* Removes a file or a folder with all in it, following no link. Safe in a signal handler. */
void path_remove(const char *path);
