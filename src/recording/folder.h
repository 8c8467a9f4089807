/* What all recordings share: a folder with a marker that gives the kind, and files that open with a header. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "recording/format.h"

#include <sys/types.h>

const char *recording_kind_name(enum recording_kind kind);

struct file_header file_header_create(const char *magic, size_t header_size);

/* Reads a header of `size` bytes that starts with a struct file_header, and steps past all of it. */
struct error *file_header_read(struct cursor *file, const char *magic, void *header, size_t size);

MAKES_ERROR struct error *recording_file_is_damaged(void);

bool folder_is_recording(const char *path);
struct error *recording_kind_of(const char *path, enum recording_kind *kind);
struct error *recording_expect_kind(const char *path, enum recording_kind kind);

/* Takes one file's bytes. It may keep the mapping, by emptying `bytes`. */
typedef struct error *recording_file_reader(void *context, const char *name, struct span *bytes);

/* In the order of their names. */
struct error *recording_read_files(const char *path, const char *suffix, recording_file_reader *reader, void *context);

struct error *recording_copy_files(const char *path, const char *suffix, const char *destination);

/* Whether some users may not read the file. Only its owner may read what is recorded of such a program. */
bool file_is_private(const char *path);

/* Whether the folder or any file in it is private. */
bool recording_is_private(const char *path);

/* If the recording is private, changes the umask so that new files are too. Returns the umask from before. */
mode_t recording_pass_on_privacy(const char *path);

/* What processes could not record, and could not count in a file of their own either. */
uint64_t recording_count_losses(const char *path);
struct error *recording_put_losses(const char *path, uint64_t count);

/* Fails if recording_start would. */
struct error *recording_check_place(const char *path, enum recording_kind kind, bool append);

/* Makes an empty recording at `path`. One that is there is kept as `path`.old, or, with `append`, stays. One that
 * is still being written is never replaced, and this one counts as such until Graft ends. */
struct error *recording_start(const char *path, enum recording_kind kind, bool append);

/* The second makes up a new name. */
struct error *recording_put_file(const char *path, const char *name, struct span contents);
struct error *recording_add_file(const char *path, const char *suffix, struct span contents, bool is_private);

/* Has `fill` add the files aside, then puts the result at `path` as recording_start would. */
struct error *recording_create(const char *path, enum recording_kind kind,
                               struct error *(*fill)(const void *context, const char *folder), const void *context);
