/* Asks the kernel about this process's files. It makes the system calls itself, so that errno stays as it is, no thread
 * is cancelled, and a program that wraps open or read is not entered again. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stores the absolute path of the file that is mapped at `address`, with a final zero. Returns its length; zero if
 * there is no such file, or the path does not fit. */
size_t mapped_path(uint64_t address, char *path, size_t capacity);

/* What tells a file from an earlier one of the same name. Its time of modification would not: copies, archives and
 * reproducible builds set that. */
struct file_stamp {
    uint64_t inode;
    int64_t changed; /* its ctime, in nanoseconds since 1970; -1 if there is no such file */
};

struct file_stamp stamp_of_file(const char *path);
