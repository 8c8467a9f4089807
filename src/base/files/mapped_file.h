/* Reading whole files, which another process may cut short, write or replace meanwhile.
 *
 * A mapping shows each such change, and faults beyond the file's new end. So, once a program has asked for it, each
 * mapped file is remembered with its size and times, and a change becomes one error that names the file. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* Maps a regular file read-only. The span's address is zero. This one is for a file that a running program may still
 * be recording into: only its shrinking counts as a change. */
struct error *file_map(const char *path, struct span *contents);

/* The same for a file that nothing should write or replace while it is mapped. */
struct error *file_map_finished(const char *path, struct span *contents);

/* The same again, but reads the file into memory unless it is very large, so that the bytes cannot change. A file that
 * is written anew with the same bytes then counts as unchanged. */
struct error *file_snapshot(const char *path, struct span *contents);

void file_unmap(struct span contents);

/* Gives back the memory of the first `size` bytes from file_map. They can still be read. */
void file_release(struct span contents, size_t size);

/* The open file that a snapshot was read from, or -1. It is closed by file_unmap. */
int file_snapshot_descriptor(struct span contents);

/* Starts to remember mapped files. From now on, a crash that a changed file may have caused is reported as that change,
 * and the process ends with `failure_status`. A library must not call this, since it takes over signals. */
void mapped_files_watch(int failure_status);

/* For a job that has a process in its care, and so must go on: what is cut off a file reads as zeros, and only
 * file_check_unchanged reports a change. */
void mapped_files_tolerate_changes(void);

struct error *file_check_unchanged(struct span contents);

/* Fails if any file has changed while it was mapped, whether it still is or not. */
struct error *mapped_files_check(void);
