/* Reads whole files, which another process may truncate, write or replace meanwhile.
 *
 * A mapping shows each such change, and faults beyond the file's new end. So, once a program has called
 * mapped_files_watch, each mapped file is remembered with its version, and a change becomes one error that names the
 * file. Any thread may map and unmap files. The bytes are valid until file_unmap, and a span's address is zero. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* Maps a regular file read-only. This is for a file that a running program may still be recording into, so only its
 * shrinking counts as a change. */
struct error *file_map(const char *path, struct span *contents);

/* Maps a file that nothing should write or replace while it is mapped. Any new version counts as a change. */
struct error *file_map_finished(const char *path, struct span *contents);

/* Reads a file into memory, so that the bytes cannot change; a very large file is mapped instead. A file that was read
 * into memory counts as unchanged if it is written anew with the same bytes. */
struct error *file_snapshot(const char *path, struct span *contents);

void file_unmap(struct span contents);

/* Drops the pages of the first `size` bytes of a span from file_map, to save memory. They can still be read. */
void file_release(struct span contents, size_t size);

/* The open file that a snapshot was read from, or -1 if files are not watched. file_unmap closes it. */
int file_snapshot_descriptor(struct span contents);

/* Starts to remember mapped files. From now on, a crash that a changed file may have caused is reported as that change,
 * and the process ends with `failure_status`. A library must not call this, since it takes over signals. */
void mapped_files_watch(int failure_status);

/* Keeps Graft running when a mapped file changes, for a job that has a process in its care. What is cut off a file then
 * reads as zeros, and only file_check_unchanged reports a change. */
void mapped_files_tolerate_changes(void);

/* Fails if the watched file behind `contents` has changed since it was opened. */
struct error *file_check_unchanged(struct span contents);

/* Fails if any watched file has changed while it was mapped, even if it has been unmapped since. */
struct error *mapped_files_check(void);
