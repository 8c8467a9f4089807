/* The journal of a mirror, shared by the code that builds one and the code that carries it back. */
#pragma once

#include <stdint.h>

#define MIRROR_ROOT_NAME "root"
#define MIRROR_JOURNAL_NAME "journal"

/* A link beside the root, which no program has a reason to touch. If it is gone, then something that cleans out
 * temporary files has been there, and other missing links are not taken for deletions. */
#define MIRROR_CANARY_NAME "canary"

enum mirrored_kind {
    MIRRORED_FOLDER,
    MIRRORED_LINK,
    MIRRORED_UNFINISHED, /* Graft is about to replace what is there */
    MIRRORED_FILE,       /* a file that Graft wrote */
    MIRRORED_PROGRAM,    /* a program that Graft wrote, and that takes the mirror for its own folder */
};

/* One entry that Graft made in the mirror. In the journal, the real path follows it, with a terminator. */
struct journal_record {
    uint64_t identity;      /* identity_of_file of the entry in the mirror */
    uint64_t real_identity; /* identity_of_file of the real file */
    uint64_t kind;          /* an enum mirrored_kind */
};

/* A number that, unlike a file's version, stays the same when the file is written or renamed. It follows no link, and
 * is zero if there is no file. */
uint64_t identity_of_file(const char *path);

/* A hash that can be the key of a map. */
uint64_t hash_of_path(const char *path);
