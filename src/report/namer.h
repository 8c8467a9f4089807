/* Names recorded functions. A function that had no symbol when it was recorded gets its name from debug information
 * that is installed now. A namer keeps each build's debug information open until namer_deinit. A zeroed namer is ready,
 * and is for one thread. */
#pragma once

#include "symbolize/source.h"

struct named_build {
    struct build_id id;
    struct source_map map;
};

struct namer {
    VECTOR(struct named_build *) builds;
};

/* Returns the symbols and source lines of a build, which are opened on first use. They belong to the namer. */
struct source_map *namer_build(struct namer *namer, const char *path, const struct build_id *id);

/* Returns a function's demangled name, or `sub_` and its address. `recorded` is the symbol that the recording has for
 * it, and may be NULL or empty. The caller frees the result. */
char *namer_function(struct namer *namer, const char *path, const struct build_id *id, uint64_t address,
                     const char *recorded);

void namer_deinit(struct namer *namer);
