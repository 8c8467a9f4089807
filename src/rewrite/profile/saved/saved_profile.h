/* A saved profile: one file's profile, kept so that the file, or a later build of it, can be optimized again.
 *
 * It holds the profile exactly, by address, which is all that the same build needs. For other builds it also holds a
 * fingerprint of each function and each range that ran. Code that never ran takes no room. docs/formats.md has the
 * layout of the file. */
#pragma once

#include "base/buffer.h"
#include "rewrite/profile/profile.h"
#include "rewrite/profile/saved/fingerprint.h"

struct saved_function {
    uint64_t address;
    uint32_t ordinal; /* its place among all functions of its build, those that never ran included */
    struct function_fingerprint fingerprint;
};

/* What is known of a range of the profile beyond its count. */
struct saved_block {
    uint32_t function; /* an index into the saved functions, or NO_INDEX */
    struct block_fingerprint fingerprint;
};

/* A zeroed one is empty. */
struct saved_profile {
    struct build_id build_id;
    char *path; /* of the file that was profiled */
    struct profile profile;
    VECTOR(struct saved_function) functions; /* sorted */
    VECTOR(struct saved_block) blocks;       /* one for each of the profile's ranges */
};

/* Copies the program's profile, and takes the fingerprints. */
void saved_profile_init(const struct profile *profile, const struct program *program, struct saved_profile *saved);
void saved_profile_deinit(struct saved_profile *saved);

/* Whether a file opens as a saved profile does. It may still be damaged. */
bool is_saved_profile(struct span file);

/* Appends the file's bytes. */
void saved_profile_encode(const struct saved_profile *saved, byte_buffer *file);

/* `saved` needs saved_profile_deinit even after a failure. */
struct error *saved_profile_decode(struct span file, struct saved_profile *saved);
