/* Checks that an output would replace none of the files that it is made from. Files are compared by inode, so neither a
 * symbolic link nor a hard link hides one. */
#pragma once

#include "binary/elf/image.h"

/* Each check fails, with advice, if writing `output` would destroy the file or files that it names. */
struct error *check_not_input(const char *input, const char *output);

/* Fails if two outputs of one command would be the same file. Neither need exist. */
struct error *check_distinct_outputs(const char *output, const char *other);

/* Protects the input's separate debug file, and the supplementary file that dwz makes. */
struct error *check_not_debug_file(const struct image *input, const char *output);

/* Protects a recording, which may be a single file or a folder. The output may not have a name that would make it pass
 * for one of the folder's files either. */
struct error *check_not_recording(const char *recording, const char *output);

/* Protects the command's program, its interpreter and libraries, and the files that its words name. */
struct error *check_not_in_command(char *const *command, const char *output);

/* For an export or an HTML report: protects the recording and every ELF file. Also calls sweep_beside. */
struct error *check_export_place(const char *recording, const char *output);

/* Protects the recordings that are merged, one of which may have the name OUTPUT.old. */
struct error *check_merge_place(const text_vector *recordings, const char *output);

/* Removes the temporary files that a killed Graft has left in the output's folder. */
void sweep_beside(const char *output);
