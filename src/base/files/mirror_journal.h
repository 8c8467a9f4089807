/* The journal of a mirror, shared by the code that builds one and the code that carries it back. */
#pragma once

#include <stdint.h>

#define MIRROR_ROOT_NAME "root"
#define MIRROR_JOURNAL_NAME "journal"

/* A link beside the root, which no program has a reason to touch. If it is gone, then something that cleans out
 * temporary files has been there, and the other missing links mean nothing. */
#define MIRROR_CANARY_NAME "canary"

enum mirrored_kind {
    MIRRORED_FOLDER,
    MIRRORED_LINK,
    MIRRORED_UNFINISHED, /* Graft is about to replace what is there */
    MIRRORED_FILE,
    MIRRORED_PROGRAM, /* one that takes the mirror for its own folder */
};

/* The real path follows, with a terminator. */
struct journal_record {
    uint64_t identity; /* of the entry in the mirror */
    uint64_t real_identity;
    uint64_t kind;
};

/* Stays the same when the file is written or renamed. Follows no link, and is zero if there is no file. */
uint64_t identity_of_file(const char *path);

uint64_t hash_of_path(const char *path);
