/* The prototypes that Graft knows by name: the usual functions of the C library, pthreads and MPI. */
#pragma once

#include "base/map.h"
#include "rewrite/prototypes/prototype.h"

#include <stddef.h>

/* Functions that share a signature. That is written RESULT(ARGUMENTS), with a letter for each type:
 *
 *     i  int          l  long          x  flags, as an int        p  pointer            d  double
 *     u  unsigned     z  size_t        o  a file's mode           s  string             f  float
 *     c  character    h  MPI handle    v  void                    ?  something else     .  further arguments
 *     b  bytes that the next argument counts          B  items, whose size and count follow
 *     F  a format of printf, with its arguments       m  a mode, if the flags before it ask for one
 *
 * A mark after the result says that errno applies: `!` when it is -1 or NULL, `#` when a pointer is -1, and `~` when it
 * is -1 or NULL and the call has changed errno. */
struct signature {
    const char *types;
    const char *names; /* separated by spaces */
};

extern const struct signature signatures[];
extern const size_t signature_count;

struct built_in_prototypes {
    struct map rows;          /* indexes into `signatures`, by a hash of the name */
    bool has_integer_handles; /* as MPICH has; those of Open MPI are pointers */
};

void built_in_prototypes_init(bool has_integer_handles, struct built_in_prototypes *known);
void built_in_prototypes_deinit(struct built_in_prototypes *known);

/* Returns false if the symbol is not known. It may have a version behind it. */
bool find_built_in_prototype(const struct built_in_prototypes *known, const char *symbol, struct prototype *prototype);
