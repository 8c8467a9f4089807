/* Checks that an output would replace none of the files that it is made from. Files are compared by inode, so neither a
 * symbolic link nor a hard link hides one. */
#pragma once

#include "binary/elf/image.h"

struct error *check_not_input(const char *input, const char *output);

/* Covers the supplement that dwz makes too. */
struct error *check_not_debug_file(const struct image *input, const char *output);

/* The output may be neither the recording, which may be a single file, nor one of its files, nor be taken for one. */
struct error *check_not_recording(const char *recording, const char *output);

/* Covers the command's program, its interpreter and libraries, and the files that its words name. */
struct error *check_not_in_command(char *const *command, const char *output);

/* For an export or a page. This also sweeps. */
struct error *check_export_place(const char *recording, const char *output);

struct error *check_merge_place(const text_vector *recordings, const char *output);

/* Removes the temporary files that a killed Graft has left in the output's folder. */
void sweep_beside(const char *output);
