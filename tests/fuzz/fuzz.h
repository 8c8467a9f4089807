/* What every fuzz target shares. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool holds, const char *property)
{
    if (!holds) {
        fprintf(stderr, "does not hold: %s\n", property);
        abort();
    }
}

/* A refusal is a right answer to bad bytes, if it gives a reason. */
static inline bool succeeds(struct error *error)
{
    bool has_succeeded = !error;
    require(has_succeeded || error->message[0], "an error has a message");
    error_destroy(error);
    return has_succeeded;
}
