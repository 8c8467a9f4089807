/* Finds out which ELF files a command would load, without running the command. */
#pragma once

#include "binary/elf/image.h"

/* Whether the file is a program that has an interpreter. libc has one too, but its SONAME marks it as a library. */
bool is_dynamic_program(const struct image *image);
/* Whether the file is a program that has no interpreter; static PIEs count. */
bool is_static_program(const struct image *image);

/* Fails if a bare name is not on PATH. */
struct error *check_command(const char *name);

/* Finds the ELF file that would run for `name`: for a script, its interpreter. The caller frees the path. */
struct error *find_program(const char *name, char **path);

/* Appends the paths of the libraries that the program loads at start-up. It runs the program's loader with --list. */
struct error *find_libraries(const struct image *program, text_vector *paths);

/* The path of the library that the loader would find under this soname, or NULL. The name must hold ".so", and may
 * lack its version. The caller frees the path. */
char *find_soname(const char *name);

/* Opens the library that the loader would find for `user` under this name, which may lack its version. */
bool open_library(const struct image *user, const char *name, struct image *library);
