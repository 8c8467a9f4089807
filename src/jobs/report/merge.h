#pragma once

#include "base/error.h"
#include "base/vector.h"

/* They must be of one kind. */
struct error *merge_recordings(const text_vector *paths, const char *output);
