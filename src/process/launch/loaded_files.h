/* Which files a command loads. */
#pragma once

#include "binary/elf/image.h"

/* Not libc, which has an interpreter too. */
bool is_dynamic_program(const struct image *image);
bool is_static_program(const struct image *image);

/* Fails if a bare name is not on PATH. */
struct error *check_command(const char *name);

/* The ELF file that would run for `name`: for a script, its interpreter. */
struct error *find_program(const char *name, char **path);

/* The libraries that the program's own loader would load at start-up. */
struct error *find_libraries(const struct image *program, text_vector *paths);

/* Opens the library that the loader would find for `user` under this name, which may lack its version. */
bool open_library(const struct image *user, const char *name, struct image *library);
