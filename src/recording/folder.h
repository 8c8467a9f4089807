/* What all kinds of recording share: creating the folder, finding its kind, and reading and writing the files in it.
 * format.h describes the layout. `path` is the recording's folder unless a comment says otherwise.
 *
 * A recording can reveal a program's code and data. So if some users may not read the program, its recording is
 * *private* too, as is whatever is made from that recording. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "recording/format.h"

#include <sys/types.h>

/* The kind's name on the command line, such as "counts". */
const char *recording_kind_name(enum recording_kind kind);

/* The common header, with the format's newest version, for a file whose whole header has `header_size` bytes. */
struct file_header file_header_create(struct file_format format, size_t header_size);

/* Checks a file's magic and version, and copies the first `size` bytes into `header`, whose type must start with a
 * struct file_header. Leaves the cursor behind the stored header, which may be longer than `size`. */
struct error *file_header_read(struct cursor *file, struct file_format format, void *header, size_t size);

/* The error for a file that cannot be parsed. The caller puts the file's path before it. */
MAKES_ERROR struct error *recording_file_is_damaged(void);

/* Whether the folder has a marker. Its version and kind are not checked. */
bool folder_is_recording(const char *path);

struct error *recording_kind_of(const char *path, enum recording_kind *kind);

/* Fails unless `path` is a recording of this kind. */
struct error *recording_expect_kind(const char *path, enum recording_kind kind);

/* Parses the file called `name`, which is mapped at `bytes`. The mapping ends on return, unless the reader takes it
 * over by setting `*bytes` to an empty span. */
typedef struct error *recording_file_reader(void *context, const char *name, struct span *bytes);

/* Calls `reader` for each file with this suffix, in the order of their names. Stops at the first error, and puts the
 * file's path before its message. */
struct error *recording_read_files(const char *path, const char *suffix, recording_file_reader *reader, void *context);

/* Copies the files with this suffix into the folder `destination`. */
struct error *recording_copy_files(const char *path, const char *suffix, const char *destination);

/* Whether the group or others may not read the file at `path`. */
bool file_is_private(const char *path);

/* Whether the folder or any file in it is private. */
bool recording_is_private(const char *path);

/* If the recording is private, changes the umask so that new files are too. Returns the umask from before. */
mode_t recording_pass_on_privacy(const char *path);

/* Counts the losses that processes could not note in their own files: those in tallies, and the "lost-" files. */
uint64_t recording_count_losses(const char *path);

/* Stores `count` such losses in a new recording, as a tally. */
struct error *recording_put_losses(const char *path, uint64_t count);

/* Checks, without changing anything, that recording_start may use `path`: it must be absent, empty, or hold nothing but
 * a recording, and with `append` one of this kind. */
struct error *recording_check_place(const char *path, enum recording_kind kind, bool append);

/* Makes an empty recording at `path`. An earlier recording there is renamed to `path`.old; with `append` it stays, and
 * is added to. A recording that is still being written is never replaced, and this one counts as such until Graft
 * ends. */
struct error *recording_start(const char *path, enum recording_kind kind, bool append);

/* Writes the file `name` into the recording. */
struct error *recording_put_file(const char *path, const char *name, struct span contents);

/* Writes a file with a random name and this suffix. If `is_private` is set, only its owner may read it. */
struct error *recording_add_file(const char *path, const char *suffix, struct span contents, bool is_private);

/* Makes a whole recording at once. `fill` adds the files to a scratch folder, which then takes the place of `path`, so
 * a failure leaves no half-written recording. An earlier recording is kept as `path`.old. */
struct error *recording_create(const char *path, enum recording_kind kind,
                               struct error *(*fill)(const void *context, const char *folder), const void *context);
