/* This folder builds two LD_AUDIT libraries, which make the loader use stand-ins where mounts are forbidden, would come
 * too late, or would be in the command's way.
 *
 * When the loader is about to open a library that has a stand-in, they name the stand-in. When the process is a program
 * that has one, they start the stand-in in its place, before any of the program's code has run. Stand-ins are looked up
 * by their original's version, so a file that is built anew or upgraded does not get the stand-in of the last one.
 *
 * audit.c is in both. mirrored.c completes the library for recording and training, and listed.c that of `graft run`. */
#pragma once

#include "../system.h"

enum {
    MAX_SEGMENTS = 32,
};

/* The start of the loader's struct link_map, which is what a cookie points to. */
struct loaded_file {
    uintptr_t bias;
    char *path; /* empty for the program */
};

/* What follows `prefix` in the text, or NULL if the text starts otherwise. */
const char *value_of(const char *variable, const char *prefix);
const char *find_variable(char **environment, const char *prefix);
void read_own_path(struct text *path);

/* An entry of the auxiliary vector as the kernel made it, or zero. */
uint64_t auxiliary_value(int64_t type);

/* See base/files/version_format.h. It is zero if there is no such file, or if this user is barred from it. */
uint64_t version_of_file(const char *path);

/* Each library defines the next three functions. */

/* Starts the program's stand-in, if it has one, and then does not return. Otherwise it returns whether the environment
 * offers any stand-ins. */
bool start_standing_in(char **arguments, char **environment);

/* The path of the library's stand-in, valid until the next call; or NULL. With `becomes_name`, the loader will take the
 * result for the library's name. Otherwise it is searching, and keeps `path` as the name. */
const char *stand_in_for_library(const char *path, bool becomes_name);

/* Runs when the loader has mapped a file, before it looks for the libraries which that needs. */
void library_was_opened(const struct loaded_file *file);
