/* The names of recorded functions. One that had none when it was recorded gets it from debug information that is
 * there now. For one thread. A zeroed namer is ready. */
#pragma once

#include "symbolize/source.h"

struct named_build {
    struct build_id id;
    struct source_map map;
};

struct namer {
    VECTOR(struct named_build *) builds;
};

/* Opens it when it is first asked for. */
struct source_map *namer_build(struct namer *namer, const char *path, const struct build_id *id);

/* Demangled, or `sub_` and the address. `recorded` may be NULL or empty. The caller frees the result. */
char *namer_function(struct namer *namer, const char *path, const struct build_id *id, uint64_t address,
                     const char *recorded);

void namer_deinit(struct namer *namer);
