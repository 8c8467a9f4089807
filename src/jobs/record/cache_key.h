/* The key under which an instrumented file is cached: a hash of all that its bytes depend on. */
#pragma once

#include "base/sha256.h"
#include "jobs/record/instrument.h"

/* Returns false if some ingredient cannot be read, so that the file must not be cached. */
bool make_cache_key(const struct image *image, const struct instrument_options *options, struct sha256 *key);
